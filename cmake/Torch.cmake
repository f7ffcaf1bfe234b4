# Torch warns if its profiler's library is missing, and Ablate does not link it.
set(kineto_LIBRARY unused)
# Ablate compiles no CUDA code, so Torch need not look for a GPU to target.
set(TORCH_CUDA_ARCH_LIST 8.0)
find_package(Torch 2.10 REQUIRED)

# MKL's imported target would put the current folder on the RPATH.
if(TARGET caffe2::mkl)
  set_target_properties(caffe2::mkl PROPERTIES INTERFACE_LINK_DIRECTORIES "")
endif()
