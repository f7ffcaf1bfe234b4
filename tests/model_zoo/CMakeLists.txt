find_package(httplib REQUIRED)

ablate_tests(model_files_tests files model_files httplib::httplib)
ablate_tests(model_zoo_tests . model_zoo)

# A processor with AVX-512 would never run the narrower kernels.
add_test(NAME Kernels.InAvx2 COMMAND model_zoo_tests --gtest_brief=1)
set_tests_properties(Kernels.InAvx2 PROPERTIES
  ENVIRONMENT "ATEN_CPU_CAPABILITY=avx2;ONEDNN_MAX_CPU_ISA=AVX2")
