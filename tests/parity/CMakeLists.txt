ablate_tests(parity_tests . runners)

# Without the AVX2 kernels, layers take the operations that a GPU does.
add_test(NAME Parity.WithoutTheKernels COMMAND parity_tests --gtest_brief=1)
set_tests_properties(Parity.WithoutTheKernels PROPERTIES
  ENVIRONMENT ATEN_CPU_CAPABILITY=default)
