find_package(httplib REQUIRED)

ablate_tests(model_files_tests files model_files httplib::httplib)
ablate_tests(model_zoo_tests . model_zoo)

ablate_library(stand_in stand_in layers)
target_compile_options(stand_in PRIVATE -O0)
ablate_tests(gpu_path_tests gpu_path stand_in runners)

# A processor with AVX-512 would never run the narrower kernels.
add_test(NAME Kernels.InAvx2 COMMAND model_zoo_tests --gtest_brief=1)
set_tests_properties(Kernels.InAvx2 PROPERTIES
  ENVIRONMENT "ATEN_CPU_CAPABILITY=avx2;ONEDNN_MAX_CPU_ISA=AVX2")

# oneDNN's scalar loop gives right answers, so only its log shows it.
if(TARGET DNNL::dnnl)
  add_test(NAME Products.AvoidTheScalarLoop
    COMMAND model_zoo_tests --gtest_filter=Products.AreExact*)
  set_tests_properties(Products.AvoidTheScalarLoop PROPERTIES
    ENVIRONMENT "ONEDNN_MAX_CPU_ISA=AVX2;ONEDNN_VERBOSE=1"
    PASS_REGULAR_EXPRESSION "exec,cpu,matmul,"
    FAIL_REGULAR_EXPRESSION "exec,cpu,matmul,ref")
endif()
