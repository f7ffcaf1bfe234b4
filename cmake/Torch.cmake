# Torch warns if its profiler's library is missing, and Ablate does not link it.
set(kineto_LIBRARY unused)
find_package(Torch 2.10 REQUIRED)

# MKL's imported target would put the current folder on the RPATH.
if(TARGET caffe2::mkl)
  set_target_properties(caffe2::mkl PROPERTIES INTERFACE_LINK_DIRECTORIES "")
endif()
