#include <gmock/gmock.h>

#include "model_zoo/hub/model_source.h"
#include "tests/model_zoo/files/mock_hub.h"
#include "tests/model_zoo/tiny_models.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Hub : public ::testing::Test {
 protected:
  ModelSource fetch(const std::string& model = "org/model",
                    const std::string& revision = "main") const {
    ModelSource source(model, revision, scratch.path(), options);
    source.fetch_weights();
    return source;
  }

  std::string refusal(const std::string& model = "org/model",
                      const std::string& revision = "main") const {
    return error_of([&] { fetch(model, revision); });
  }

  ScratchFolder scratch;
  ScopedVariable no_proxy{"no_proxy", "127.0.0.1"};
  MockHub hub;
  HubOptions options{.endpoint = hub.api.url(),
                     .cache = scratch / "cache",
                     .token = "made-up",
                     .first_retry = {}};
  fs::path cached = scratch / "cache/models--org--model";
};

TEST_F(Hub, FillsTheStandardCacheAndThenNeedsNoNetwork) {
  const auto first = fetch();
  EXPECT_EQ(first.folder(), cached / "snapshots" / hub.commit);
  EXPECT_EQ(read_file(cached / "refs/main"), hub.commit);
  EXPECT_EQ(fs::read_symlink(first.folder() / "model.safetensors"),
            "../../blobs/" + sha256("weights"));
  EXPECT_EQ(read_file(first.folder() / "model.safetensors"), "weights");
  EXPECT_EQ(read_file(first.folder() / "tokenizer.json"), "tokens");

  hub.api.take_calls();
  EXPECT_EQ(fetch().identity(), first.identity());
  EXPECT_TRUE(hub.api.take_calls().empty());
}

TEST_F(Hub, AnotherCommitIsAnotherModel) {
  const auto first = fetch().identity();
  hub.commit = std::string(40, 'b');
  EXPECT_EQ(fetch().identity(), first);
  EXPECT_NE(fetch("org/model", hub.commit).identity(), first);
}

TEST_F(Hub, TheTokenGoesToTheHubAndNotToItsStorage) {
  fetch();
  for (const auto& call : hub.api.take_calls()) {
    EXPECT_EQ(call.authorization, "Bearer made-up") << call.path;
  }
  const auto calls = hub.storage.take_calls();
  ASSERT_EQ(calls.size(), 1);
  EXPECT_EQ(calls[0].authorization, "");
}

TEST_F(Hub, WeightsWaitUntilTheyAreAskedFor) {
  const ModelSource source("org/model", "main", scratch.path(), options);
  EXPECT_TRUE(fs::exists(source.folder() / "config.json"));
  EXPECT_TRUE(hub.storage.take_calls().empty());
}

TEST_F(Hub, FollowsARenameAndOutlastsABusyServer) {
  hub.busy_answers = 3;
  EXPECT_EQ(read_file(fetch("renamed").folder() / "model.safetensors"),
            "weights");
}

TEST_F(Hub, FetchesShardsButNoneOutsideTheSnapshot) {
  hub.files.erase("model.safetensors");
  hub.files["one.safetensors"] = "1";
  hub.files["model.safetensors.index.json"] =
      R"({"weight_map": {"a": "one.safetensors"}})";
  const auto folder = fetch().folder();
  EXPECT_EQ(read_file(folder / "one.safetensors"), "1");

  write_file_atomically(folder / "model.safetensors.index.json",
                        R"({"weight_map": {"a": "../one.safetensors"}})");
  EXPECT_THAT(refusal(), HasSubstr("is not a file in the model's folder"));
}

TEST_F(Hub, ABadDownloadIsRepeatedAndNeverKept) {
  hub.bad_downloads.assign(6, "weig");
  EXPECT_EQ(refusal(),
            "cannot download model.safetensors of org/model (4 of 7 bytes "
            "arrived); check the network and try again");
  EXPECT_EQ(std::distance(fs::directory_iterator(cached / "blobs"), {}), 2);

  hub.bad_downloads = {"wrights", "weig"};
  EXPECT_EQ(read_file(fetch().folder() / "model.safetensors"), "weights");
}

TEST_F(Hub, RefusalsNameTheRemedy) {
  EXPECT_EQ(refusal("org/gated"),
            "the model org/gated is gated; accept its terms at " +
                hub.api.url() +
                "/org/gated and set HF_TOKEN to a token of that account");
  EXPECT_EQ(refusal("org/model", "v9"),
            "the model org/model has no revision 'v9'");
  EXPECT_EQ(refusal("org/model", "../x"),
            "'../x' is not a branch, tag or commit");
  EXPECT_THAT(refusal("./org/model"), StartsWith("there is no folder"));
  hub.files.erase("model.safetensors");
  for (const bool codes : {false, true}) {
    hub.sends_error_codes = codes;
    fs::remove_all(options.cache);
    EXPECT_THAT(refusal("org/modle"), HasSubstr("check the spelling"));
    EXPECT_FALSE(fs::exists(options.cache));
    EXPECT_THAT(refusal(),
                StartsWith("the model org/model has no model.safetensors;"));
  }
}

TEST_F(Hub, OfflineOrUnreachableOnlyTheCacheServes) {
  const auto identity = fetch().identity();
  fs::remove_all(cached / ".no_exist");  // Other clients leave no such marks.
  hub.api.take_calls();
  options.offline = true;
  EXPECT_EQ(fetch().identity(), identity);
  EXPECT_EQ(refusal("org/other"),
            "config.json of org/other is not in the cache, and HF_HUB_OFFLINE "
            "is set; go online, or set model to a local folder");
  EXPECT_TRUE(hub.api.take_calls().empty());

  options.offline = false;
  hub.api.stop();
  EXPECT_EQ(fetch().identity(), identity);
  EXPECT_THAT(refusal("org/other"),
              HasSubstr(hub.api.url() + " cannot be reached"));
}

TEST_F(Hub, ALocalFolderIsKnownByItsContent) {
  const auto folder = copy_of_tiny_model("llama_variant", scratch);
  const auto original = fetch(tiny_model("llama_variant"));
  EXPECT_EQ(fetch("llama_variant").identity(), original.identity());
  EXPECT_EQ(original.inputs().size(), 7);
  write_file_atomically(folder / "model-00002-of-00002.safetensors", "other");
  EXPECT_NE(fetch("llama_variant").identity(), original.identity());
  EXPECT_TRUE(hub.api.take_calls().empty());
}

TEST(HubOptions, ComeFromTheUsualVariables) {
  const ScratchFolder scratch;
  scratch.write("token", "made-up\n");
  const ScopedVariable variables[] = {{"HF_HOME", scratch.path()},
                                      {"HF_HUB_CACHE", std::nullopt},
                                      {"HF_TOKEN", std::nullopt},
                                      {"HF_HUB_OFFLINE", "True"},
                                      {"HF_ENDPOINT", "http://127.0.0.1/"}};
  const auto options = HubOptions::from_environment();
  EXPECT_EQ(options.cache, scratch / "hub");
  EXPECT_EQ(options.token, "made-up");
  EXPECT_EQ(options.endpoint, "http://127.0.0.1");
  EXPECT_TRUE(options.offline);
}

}  // namespace
}  // namespace ablate::testing
