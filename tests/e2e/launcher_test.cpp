#include <list>

#include "common/digest.h"
#include "tests/e2e/file_server.h"
#include "tests/e2e/shell_study.h"

namespace ablate::testing {
namespace {

namespace fs = std::filesystem;

/// The real launcher in a checkout whose program is a script, on a machine with
/// no package manager. A local server stands in for micromamba's releases.
class Launcher : public ::testing::Test {
 protected:
  void SetUp() override {
    for (const char* folder : {"harness", "model_zoo", "reports", "runners",
                               "schema", "common", "cmake", "configs"}) {
      fs::create_directories(checkout / folder);
    }
    for (const char* file :
         {"ablate", "cmake/build", "cmake/toolchain.sh",
          "cmake/environment.txt", "cmake/environment-cuda.txt",
          "cmake/environment-own-torch.txt", "cmake/Torch.cmake"}) {
      fs::copy(source_folder() / file, checkout / file);
    }
    root.write("my checkout/CMakeLists.txt",
               R"(cmake_minimum_required(VERSION 3.25)
project(small NONE)
if(ABLATE_TORCH_DIR)
  include(cmake/Torch.cmake)
endif()
add_custom_target(programs sh "${PROJECT_SOURCE_DIR}/cmake/compile.sh")
if(ABLATE_RUNNER)
  add_custom_target(ablate-runner touch bin/ablate-runner)
endif()
)");
    root.write("my checkout/cmake/compile.sh", R"sh(
        echo >> "$HOME/builds"; sleep 0.3; mkdir -p bin
        cp "$(dirname "$0")/../harness/program" bin/new; chmod +x bin/new; mv bin/new bin/ablate)sh");
    set_program("echo \"first $*\"");

    fs::create_directory(root / "bin");
    for (const char* tool :
         {"awk",     "bash",      "chmod", "cp",       "curl",     "cut",
          "dirname", "env",       "find",  "flock",    "head",     "ln",
          "mkdir",   "mv",        "nproc", "readlink", "realpath", "rm",
          "sh",      "sha256sum", "sleep", "tail",     "touch",    "uname"}) {
      fs::create_symlink(find_program(tool).value(), root / "bin" / tool);
    }
    root.write(release, installer);
    root.write(release + ".sha256", sha256(installer) + '\n');
    server.emplace(root / "releases");
  }

  void set_program(const std::string& body) const {
    root.write("my checkout/harness/program", "#!/bin/sh\n" + body + '\n');
  }

  Command launch(const std::string& argument = "a  b") const {
    return {.arguments = {checkout / "ablate", argument},
            .environment = {{"HOME", root.path()},
                            {"PATH", root / "bin"},
                            {"ABLATE_MICROMAMBA_RELEASES", server->url()}}};
  }

  size_t times(const std::string& tally) const {
    return fs::exists(root / tally) ? fs::file_size(root / tally) : 0;
  }

  ScratchFolder root;
  fs::path checkout = root / "my checkout";
  std::string installer = R"sh(#!/bin/sh
      echo >> "$HOME/installs"
      echo "$1" > "$HOME/action"; for list; do :; done; cp "$list" "$HOME/packages"
      while [ "$1" != --prefix ]; do shift; done
      mkdir -p "$2/bin" && ln -sf )sh"
                          "'" ABLATE_CMAKE "' '" ABLATE_NINJA "' \"$2/bin\"\n";
  static constexpr auto kAsksForRunner =
      R"("$ABLATE_BUILDER" ablate-runner > /dev/null && echo "first $*")";
  std::string release = "releases/2.9.0-0/micromamba-linux-64";
  std::optional<FileServer> server;
};

TEST_F(Launcher, SeveralAtOnceInstallAndBuildOnce) {
  std::list<Background> launchers;
  for (int i = 0; i < 3; ++i) launchers.emplace_back(launch());
  for (auto& launcher : launchers)
    EXPECT_EQ(launcher.wait().output, "first a  b\n") << launcher.errors();
  EXPECT_EQ(times("installs"), 1);
  EXPECT_EQ(times("builds"), 1);
}

TEST_F(Launcher, BuildsOnlyWhenSourcesChangeAndPassesOnTheExitStatus) {
  run_to_end(launch());
  EXPECT_EQ(run_to_end(launch()).errors, "");
  EXPECT_EQ(times("builds"), 1);

  const auto written = fs::last_write_time(checkout / "harness/program");
  set_program("echo \"$PATH\"; exit 2");
  fs::last_write_time(checkout / "harness/program", written);
  const auto rebuilt = run_to_end(launch());
  EXPECT_EQ(rebuilt.output, (root / "bin").string() + '\n');
  EXPECT_EQ(rebuilt.exit.status, 2);
}

TEST_F(Launcher, AddsLibtorchOnlyWhenTheProgramAsksForTheRunner) {
  EXPECT_EQ(run_to_end(launch()).output, "first a  b\n");
  EXPECT_THAT(read_file(root / "packages"),
              AllOf(HasSubstr("postgresql"), Not(HasSubstr("torch")),
                    Not(HasSubstr("rust")), Not(HasSubstr("onednn"))));

  set_program(kAsksForRunner);
  EXPECT_EQ(run_to_end(launch()).output, "first a  b\n");
  EXPECT_EQ(read_file(root / "action"), "install\n");
  EXPECT_THAT(read_file(root / "packages"),
              AllOf(HasSubstr("postgresql"), HasSubstr("libtorch")));
  EXPECT_EQ(run_to_end(launch()).output, "first a  b\n");
  EXPECT_EQ(times("installs"), 2);
}

TEST_F(Launcher, ADownloadThatFailsItsChecksumIsNeverRun) {
  root.write(release, installer + "# altered\n");
  const auto refused = run_to_end(launch());
  EXPECT_EQ(refused.exit.status, 1);
  EXPECT_THAT(refused.errors,
              HasSubstr("does not match its published checksum"));
  EXPECT_EQ(times("installs"), 0);

  root.write(release, installer);
  EXPECT_EQ(run_to_end(launch()).output, "first a  b\n");
}

TEST_F(Launcher, InstallsACudaLibtorchWhereThereIsAGpuOrWhenTold) {
  set_program(kAsksForRunner);
  const auto packages_with = [&](const std::string& nvidia_smi,
                                 const std::string& forced) {
    fs::permissions(root.write("bin/nvidia-smi", "#!/bin/sh\n" + nvidia_smi),
                    fs::perms::owner_all);
    fs::remove_all(root / ".cache");
    auto command = launch();
    command.environment["ABLATE_LIBTORCH"] = forced;
    EXPECT_EQ(run_to_end(command).output, "first a  b\n");
    return read_file(root / "packages");
  };
  const auto cuda = AllOf(HasSubstr("=cuda129_mkl"), HasSubstr("postgresql"),
                          Not(HasSubstr("cpu_mkl")), Not(HasSubstr("gxx=15")));
  const auto cpu = AllOf(HasSubstr("cpu_mkl"), Not(HasSubstr("cuda")));
  const std::string no_driver = "echo NVIDIA-SMI has failed; exit 9";
  EXPECT_THAT(packages_with("echo GPU-abc", ""), cuda);
  EXPECT_THAT(packages_with("echo GPU-abc", "cpu"), cpu);
  EXPECT_THAT(packages_with(no_driver, ""), cpu);
  EXPECT_THAT(packages_with(no_driver, "cuda"), cuda);
}

TEST_F(Launcher, BuildsAgainstThePyTorchThatItIsGiven) {
  const auto install_torch = [&](const std::string& minor) {
    root.write("my site/torch/lib/libtorch_cpu.so", minor);
    root.write(
        "my site/torch/include/torch/headeronly/version.h",
        "#define TORCH_VERSION_MAJOR 2\n#define TORCH_VERSION_MINOR " + minor);
  };
  const auto launch_with = [&](const std::string& libtorch) {
    auto command = launch();
    command.environment["ABLATE_LIBTORCH"] = libtorch;
    return run_to_end(command);
  };
  fs::permissions(
      root.write("bin/python", "#!/bin/sh\ncd \"$HOME/my site/torch\" && pwd"),
      fs::perms::owner_all);
  EXPECT_THAT(launch_with("gpu").errors,
              HasSubstr("expected cpu, cuda, a Python"));
  EXPECT_THAT(launch_with("python").errors, HasSubstr("which has no PyTorch"));
  EXPECT_THAT(launch_with(root.path()).errors, HasSubstr("is no PyTorch"));
  EXPECT_EQ(times("installs"), 0);

  install_torch("9");
  EXPECT_THAT(launch_with("python").errors,
              ::testing::ContainsRegex("PyTorch[ \n]+2.9,"));
  install_torch("11");
  EXPECT_EQ(launch_with("python").output, "first a  b\n");
  EXPECT_THAT(read_file(root / "packages"),
              AllOf(HasSubstr("postgresql"), Not(HasSubstr("torch"))));
  EXPECT_EQ(launch_with(root / "my site/torch").output, "first a  b\n");
  EXPECT_EQ(times("builds"), 1);

  install_torch("12");
  EXPECT_EQ(launch_with("python").output, "first a  b\n");
  EXPECT_EQ(times("builds"), 2);
}

TEST_F(Launcher, UsesCondaFromThePath) {
  fs::permissions(root.write("bin/conda", installer), fs::perms::owner_all);
  const auto finished = run_to_end(launch());
  EXPECT_EQ(finished.output, "first a  b\n");
  EXPECT_THAT(finished.errors, Not(HasSubstr("fetching")));
}

}  // namespace
}  // namespace ablate::testing
