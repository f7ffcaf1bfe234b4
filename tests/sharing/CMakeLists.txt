ablate_tests(sharing_tests . test_project database)
