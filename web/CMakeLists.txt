find_package(CURL REQUIRED)

ablate_library(web . schema CURL::libcurl)
