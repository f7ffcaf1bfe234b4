ablate_tests(parity_tests . runners)
