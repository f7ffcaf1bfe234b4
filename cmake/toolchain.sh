# shellcheck shell=bash
# Installs the pinned toolchain into the per-user cache and builds with it.
# Sourced by the launcher, tests/run and .ci/run.

source_dir=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd -P)
cache_dir=$(realpath -ms "${ABLATE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ablate}")
micromamba_version=2.9.0-0

say() { printf 'ablate: %s\n' "$*" >&2; }
fail() { say "$@"; exit 1; }
short_hash() { sha256sum | cut -c1-12; }

# Prints the folder of the environment that some package lists describe.
environment_dir() { printf '%s/env-%s' "$cache_dir" "$(awk 1 "$@" | short_hash)"; }

has_nvidia_gpu() { [[ $(nvidia-smi --query-gpu=uuid --format=csv,noheader 2>/dev/null) == *GPU-* ]]; }

# Prints the folder of the PyTorch that a Python would import, or the given folder.
installed_torch() {
  local folder=$1
  if [[ ! -d $folder ]]; then
    type -P "$1" >/dev/null ||
      fail "ABLATE_LIBTORCH is '$1'; expected cpu, cuda, a Python that has PyTorch, or PyTorch's folder"
    # Importing it would take seconds.
    folder=$("$1" -c 'import importlib.util as u; print(*u.find_spec("torch").submodule_search_locations)' \
      2>/dev/null </dev/null) || fail "ABLATE_LIBTORCH is '$1', which has no PyTorch; install it there"
  fi
  [[ -e $folder/lib/libtorch_cpu.so ]] || fail "$folder is no PyTorch: it lacks lib/libtorch_cpu.so"
  realpath "$folder"
}

libtorch=${ABLATE_LIBTORCH:-$(has_nvidia_gpu && echo cuda || echo cpu)}
package_lists=("$source_dir/cmake/environment.txt")
warnings_are_errors=ON
torch_dir=
torch_identity=
case $libtorch in
  cpu) ;;
  cuda)
    package_lists=("$source_dir/cmake/environment-cuda.txt" "${package_lists[@]}")
    # The code is kept free of warnings under the other compiler and libtorch.
    warnings_are_errors=OFF
    ;;
  *)
    package_lists=("$source_dir/cmake/environment-own-torch.txt" "${package_lists[@]}")
    warnings_are_errors=OFF
    torch_dir=$(installed_torch "$libtorch") || exit
    # An upgrade in place gets a new build, since libtorch keeps no binary interface.
    torch_identity=" $torch_dir $(find -L "$torch_dir/lib/libtorch_cpu.so" -printf '%s %T@')"
    ;;
esac

env_dir=$(environment_dir "${package_lists[@]}")
build_dir=$cache_dir/build-$(short_hash <<<"$source_dir $env_dir$torch_identity")

# Runs a command under a lock that its own children do not inherit.
with_lock() {
  local lock=$1
  shift
  mkdir -p "$cache_dir" || fail "cannot create $cache_dir; set ABLATE_CACHE to a folder that you can write to"
  {
    flock --nonblock 9 || { say "waiting for another set-up to finish"; flock 9; }
    "$@" 9>&-
  } 9>"$lock"
}

download() {
  if command -v curl >/dev/null; then
    curl --fail --silent --show-error --location --retry 3 --output "$2" "$1"
  else
    wget --quiet --output-document "$2" "$1"
  fi || fail "cannot download $1; check the network, or put micromamba, mamba or conda on PATH"
}

fetch_micromamba() {
  local releases=${ABLATE_MICROMAMBA_RELEASES:-https://github.com/mamba-org/micromamba-releases/releases/download}
  local url=$releases/$micromamba_version/micromamba-linux-64
  local partial=$1.$$ published actual
  say "fetching micromamba $micromamba_version"
  download "$url.sha256" "$partial.sha256"
  download "$url" "$partial"
  published=$(head -c 64 "$partial.sha256")
  actual=$(sha256sum <"$partial" | head -c 64)
  rm "$partial.sha256"
  if [[ $actual != "$published" ]]; then
    rm "$partial"
    fail "$url does not match its published checksum; nothing was installed"
  fi
  chmod +x "$partial"
  mv "$partial" "$1"
}

# conda writes its prefix into gcc's specs, where a bare space ends the path.
escape_spaces_in_specs() {
  local specs text
  for specs in "$1"/lib/gcc/*/*/conda.specs; do
    [[ $1 == *' '* && -f $specs ]] || continue
    text=$(<"$specs")
    printf '%s\n\n' "${text//"$1"/"${1// /\\ }"}" >"$specs"
  done
}

# Only ablate-runner needs these, and they are most of the download.
runner_packages='^(libtorch|onednn|rust|cuda-)'

# install_environment PREFIX MARK LEFT_OUT LIST...: installs the packages that do
# not match LEFT_OUT, or adds them to the harness's, and leaves the file MARK.
install_environment() {
  local prefix=$1 mark=$2 left_out=$3 installer action=install
  shift 3
  [[ ! -e $prefix/.complete && ! -e $prefix/$mark ]] || return 0
  [[ $(uname -sm) == 'Linux x86_64' ]] || fail "Ablate needs Linux on x86-64, and this is $(uname -sm)"
  if ! installer=$(type -P micromamba || type -P mamba || type -P conda); then
    installer=$cache_dir/micromamba-$micromamba_version
    [[ -x $installer ]] || fetch_micromamba "$installer"
  fi
  say "installing ${1#"$source_dir"/} from conda-forge into $prefix"
  if [[ ! -e $prefix/.harness ]]; then
    rm -rf "$prefix"
    action=create
  fi
  # The first list that names a package decides its version, or leaves it out.
  awk -F '[=<>]' -v left_out="$left_out" \
    '/^-/ {seen[substr($1, 2)]++} !/^[#-]/ && !seen[$1]++ && $0 !~ left_out' "$@" >"$prefix.txt"
  # A login node has no driver, yet builds for the nodes that do.
  CONDA_OVERRIDE_CUDA=${CONDA_OVERRIDE_CUDA:-12.0} \
    MAMBA_ROOT_PREFIX=${MAMBA_ROOT_PREFIX:-$cache_dir/mamba} \
    "$installer" "$action" --yes --prefix "$prefix" --override-channels \
    --channel conda-forge --file "$prefix.txt" >"$prefix.log" 2>&1 </dev/null || {
    tail -n 20 "$prefix.log" >&2
    fail "the installation failed; its log is $prefix.log"
  }
  escape_spaces_in_specs "$prefix"
  touch "$prefix/$mark"
}

ensure_environment() {
  local prefix
  prefix=$(environment_dir "$@")
  [[ -e $prefix/.complete ]] || with_lock "$prefix.lock" install_environment "$prefix" .complete '^$' "$@"
}

has_harness_environment() { [[ -e $env_dir/.complete || -e $env_dir/.harness ]]; }

ensure_harness_environment() {
  has_harness_environment ||
    with_lock "$env_dir.lock" install_environment "$env_dir" .harness "$runner_packages" "${package_lists[@]}"
}

# Runs a command with the toolchain on PATH, and without the caller's compiler
# settings. Only builds get it: a study's command keeps the user's own PATH.
in_toolchain() {
  env -u CFLAGS -u CXXFLAGS -u CPPFLAGS -u LDFLAGS -u LD_LIBRARY_PATH \
    PATH="$env_dir/bin:$PATH" CONDA_PREFIX="$env_dir" CC=gcc CXX=g++ \
    CCACHE_DIR="$cache_dir/ccache" "$@"
}

# A compiler can take 2 GB, so memory bounds the parallelism as well as cores.
build_jobs() {
  local cores by_memory
  cores=$(env -u OMP_NUM_THREADS nproc)
  by_memory=$(awk '/^MemAvailable/ {print int($2 / 2000000) + 1}' /proc/meminfo)
  echo $((cores < by_memory ? cores : by_memory))
}

# A test spends about a third of its time waiting for other processes.
test_jobs() { echo $(($(build_jobs) * 3 / 2)); }

has_runner() { [[ -e $build_dir/CMakeCache.txt && $(<"$build_dir/CMakeCache.txt") =~ ABLATE_RUNNER:[A-Z]+=ON ]]; }

# build_unlocked RUNNER TARGET...: RUNNER is ON or OFF. A build that has the runner keeps it.
build_unlocked() {
  local runner=$1
  shift
  if has_runner; then runner=ON; fi
  if [[ ! -e $build_dir/build.ninja ]] || { [[ $runner == ON ]] && ! has_runner; }; then
    in_toolchain cmake -S "$source_dir" -B "$build_dir" -G Ninja -DCMAKE_MESSAGE_LOG_LEVEL=WARNING \
      -DCMAKE_COMPILE_WARNING_AS_ERROR="$warnings_are_errors" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
      -DCMAKE_LINKER_TYPE=MOLD -DABLATE_RUNNER="$runner" -DABLATE_TORCH_DIR="$torch_dir" ||
      fail "the build could not be configured"
  fi
  in_toolchain cmake --build "$build_dir" --parallel "$(build_jobs)" --target "$@" || fail "the build failed"
} >&2 </dev/null

build() {
  ensure_environment "${package_lists[@]}"
  with_lock "$build_dir.lock" build_unlocked ON "$@"
}
