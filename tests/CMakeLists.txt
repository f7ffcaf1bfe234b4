find_package(GTest REQUIRED)
include(GoogleTest)

ablate_library(test_support support schema)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PRIVATE
  ABLATE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  ABLATE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

ablate_tests(schema_tests schema schema)
if(ABLATE_RUNNER)
  add_subdirectory(model_zoo)
  add_subdirectory(runners)
  add_subdirectory(parity)
endif()
if(ABLATE_HARNESS)
  ablate_library(test_project support/project test_support system)
  target_compile_options(test_project PRIVATE -O0)
  add_dependencies(test_project ablate)
  add_subdirectory(reports)
  add_subdirectory(harness)
  add_subdirectory(e2e)
  add_subdirectory(benchmarks)
endif()
