#pragma once

#include <gtest/gtest.h>

#include "common/errors.h"
#include "common/user_folders.h"
#include "model_zoo/ops/device.h"
#include "model_zoo/ops/self_check.h"
#include "model_zoo/weights/precision.h"
#include "tests/model_zoo/stand_in/stand_in.h"

namespace ablate::testing {

/// On the device that ABLATE_TEST_DEVICE names.
inline Placement test_placement(const std::string& precision) {
  static const auto device = [] {
    const auto name = environment_value("ABLATE_TEST_DEVICE").value_or("cpu");
    if (name == "cpu" || name == "cuda") return device_named(name);
    if (name == "stand-in-h100") return stand_in_device();
    if (name == "stand-in-v100") return stand_in_device({.ampere = false});
    throw InputError(
        "ABLATE_TEST_DEVICE must be cpu, cuda, stand-in-h100 or stand-in-v100");
  }();
  const auto type = precision_type(precision);
  // Otherwise the plain forms would pass in their place.
  EXPECT_EQ(check_cuda_forms(type, device), "");
  return {type, device};
}

}  // namespace ablate::testing
