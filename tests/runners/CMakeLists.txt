ablate_tests(corpora_tests corpora corpora)
find_package(httplib REQUIRED)
ablate_tests(runners_tests . runners httplib::httplib)
add_dependencies(runners_tests ablate-runner)
