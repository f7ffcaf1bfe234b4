ablate_tests(e2e_tests . test_project)
