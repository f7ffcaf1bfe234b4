find_package(CURL REQUIRED)

ablate_library(dashboard_support support test_project CURL::libcurl)
target_compile_options(dashboard_support PRIVATE -O0)
ablate_tests(dashboard_tests . dashboard_support)
