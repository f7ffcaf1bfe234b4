# tests/benchmarks/run builds the program of each folder here when it is asked for.
function(ablate_benchmark name)
  add_executable(${name}_benchmark EXCLUDE_FROM_ALL)
  ablate_target(${name}_benchmark ${name})
  target_link_libraries(${name}_benchmark PRIVATE ${ARGN})
endfunction()

ablate_benchmark(verdicts report_fixtures)
ablate_benchmark(pages dashboard_support)
ablate_benchmark(harness test_project)
if(ABLATE_RUNNER)
  add_dependencies(harness_benchmark ablate-runner)
endif()
