ablate_tests(corpora_tests corpora corpora)
ablate_tests(runners_tests . runners)
add_dependencies(runners_tests ablate-runner)
