cmake_minimum_required(VERSION 3.25)
project(ablate VERSION 0.1.0 LANGUAGES C CXX)

option(ABLATE_HARNESS "Build ablate, the program that users call" ON)
option(ABLATE_RUNNER "Build ablate-runner, which needs libtorch" ON)
option(ABLATE_TESTS "Build the tests" ON)
set(ABLATE_TORCH_DIR "" CACHE PATH
  "An installed PyTorch, with include/ and lib/, in place of find_package(Torch)")

include(cmake/Settings.cmake)
include(cmake/Targets.cmake)

# What the launcher builds.
add_custom_target(programs)

add_subdirectory(common)
add_subdirectory(schema)
if(ABLATE_RUNNER)
  add_subdirectory(model_zoo)
  add_subdirectory(runners)
endif()
if(ABLATE_HARNESS)
  add_subdirectory(reports)
  add_subdirectory(harness)
endif()
if(ABLATE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
