ablate_tests(harness_tests . scheduler)
