ablate_tests(import_tests . dashboard_support)
