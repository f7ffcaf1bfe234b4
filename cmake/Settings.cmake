set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# Module flags confuse clang-tidy and ccache.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# mold would return while a child of its own still has the program open, and
# the launcher, which starts it at once, would find the file busy.
if(CMAKE_LINKER_TYPE STREQUAL MOLD)
  add_link_options(LINKER:--no-fork)
endif()

# Keep the system's PostgreSQL and OpenSSL out of a build in a conda prefix.
if(DEFINED ENV{CONDA_PREFIX})
  list(APPEND CMAKE_PREFIX_PATH "$ENV{CONDA_PREFIX}")
  set(CMAKE_IGNORE_PREFIX_PATH / /usr /usr/local)
  # The system's pkg-config also splits a prefix at its spaces.
  set(CMAKE_DISABLE_FIND_PACKAGE_PkgConfig ON)
endif()

find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
