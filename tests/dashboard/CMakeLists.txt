ablate_library(dashboard_support support test_project web)
target_compile_options(dashboard_support PRIVATE -O0)
ablate_tests(dashboard_tests . dashboard_support)
