set(oldest_torch 2.10)

# A wheel's own CMake files demand a CUDA toolkit. Ablate compiles no CUDA code,
# so it imports the headers and the libraries by itself.
function(import_installed_torch folder)
  file(GLOB version_headers "${folder}/include/torch/headeronly/version.h"
    "${folder}/include/torch/csrc/api/include/torch/version.h")
  set(version "")
  foreach(header IN LISTS version_headers)
    file(READ "${header}" text)
    if(text MATCHES "TORCH_VERSION_MAJOR ([0-9]+).*TORCH_VERSION_MINOR ([0-9]+)")
      set(version "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
    endif()
  endforeach()
  if(NOT version)
    message(FATAL_ERROR "${folder} lacks PyTorch's C++ headers")
  elseif(version VERSION_LESS oldest_torch)
    message(FATAL_ERROR
      "${folder} is PyTorch ${version}, and Ablate needs ${oldest_torch} or later")
  endif()

  # A wheel also has headers of fmt and oneDNN, which must not hide those of the
  # versions that Ablate links.
  set(headers "${PROJECT_BINARY_DIR}/torch_headers")
  file(MAKE_DIRECTORY "${headers}")
  file(GLOB names RELATIVE "${folder}/include" "${folder}/include/*")
  list(FILTER names EXCLUDE REGEX "^(fmt|dnnl.*|oneapi)$")
  foreach(name IN LISTS names)
    file(CREATE_LINK "${folder}/include/${name}" "${headers}/${name}" SYMBOLIC)
  endforeach()

  add_library(torch INTERFACE IMPORTED)
  target_include_directories(torch INTERFACE
    "${headers}" "${headers}/torch/csrc/api/include")
  # Nothing calls into libtorch.so, but loading it is what brings in CUDA.
  target_link_libraries(torch INTERFACE
    -Wl,--push-state,--no-as-needed "${folder}/lib/libtorch.so" -Wl,--pop-state
    "${folder}/lib/libtorch_cpu.so" "${folder}/lib/libc10.so")

  # A wheel exports parts of an older std::filesystem, whose remove_all crashes.
  # The first library that has a symbol supplies it.
  target_link_options(torch INTERFACE "LINKER:--push-state,--no-as-needed,-lstdc++,--pop-state")

  # NVIDIA's libraries open each other by name, where Python would preload them.
  file(GLOB nvidia_folders "${folder}/../nvidia/*/lib")
  foreach(libraries "${folder}/lib" ${nvidia_folders})
    target_link_options(torch INTERFACE "LINKER:-rpath,${libraries}")
  endforeach()
endfunction()

if(ABLATE_TORCH_DIR)
  import_installed_torch("${ABLATE_TORCH_DIR}")
  return()
endif()

# Torch warns if its profiler's library is missing, and Ablate does not link it.
set(kineto_LIBRARY unused)
# Ablate compiles no CUDA code, so Torch need not look for a GPU to target.
set(TORCH_CUDA_ARCH_LIST 8.0)
find_package(Torch ${oldest_torch} REQUIRED)

# MKL's imported target would put the current folder on the RPATH.
if(TARGET caffe2::mkl)
  set_target_properties(caffe2::mkl PROPERTIES INTERFACE_LINK_DIRECTORIES "")
endif()
