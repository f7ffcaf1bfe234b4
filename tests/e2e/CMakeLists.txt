ablate_tests(e2e_tests . test_project public_data)
ablate_tests(axes_tests axes test_project)
ablate_tests(resident_tests residents test_project)
ablate_tests(collect_tests collect test_project)
target_sources(collect_tests PRIVATE slurm_cluster.cpp)

find_program(ABLATE_NODE node REQUIRED)
target_compile_definitions(e2e_tests PRIVATE
  ABLATE_CMAKE="${CMAKE_COMMAND}"
  ABLATE_NINJA="${CMAKE_MAKE_PROGRAM}"
  ABLATE_NODE="${ABLATE_NODE}")
if(ABLATE_RUNNER)
  add_dependencies(e2e_tests ablate-runner)
  add_dependencies(axes_tests ablate-runner)
  add_dependencies(resident_tests ablate-runner)
endif()
