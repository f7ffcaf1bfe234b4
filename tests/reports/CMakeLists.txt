ablate_library(report_fixtures fixtures report_stats)
ablate_tests(report_tests . report_fixtures report_sections)
