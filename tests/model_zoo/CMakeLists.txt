find_package(httplib REQUIRED)

ablate_tests(model_files_tests files model_files httplib::httplib)
ablate_tests(model_zoo_tests . model_zoo)
