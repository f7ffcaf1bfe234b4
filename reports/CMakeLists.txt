find_package(Eigen3 REQUIRED)
find_package(inja REQUIRED)

# Eigen takes long to compile, so what uses it is kept apart.
ablate_library(report_regression stats/regression)
target_link_libraries(report_regression PRIVATE Eigen3::Eigen)
ablate_library(report_stats stats report_regression schema)

# Only the statistics gain from more optimisation; a quick build matters more.
add_compile_options($<$<CONFIG:Release>:-O1>)

ablate_library(report_render render report_stats)
target_link_libraries(report_render PRIVATE pantor::inja)
file(GLOB templates CONFIGURE_DEPENDS templates/*)
ablate_embed(report_render ablate::reports template_files ${templates})
file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.js)
ablate_embed(report_render ablate::reports asset_files ${assets})

find_program(NPM npm REQUIRED)
set(libraries
  "${CMAKE_CURRENT_BINARY_DIR}/libraries.js" "${CMAKE_CURRENT_BINARY_DIR}/libraries.css")
add_custom_command(OUTPUT ${libraries}
  COMMAND "${CMAKE_COMMAND}" "-DNPM=${NPM}"
    -P "${CMAKE_CURRENT_SOURCE_DIR}/libraries/bundle.cmake"
  DEPENDS libraries/bundle.cmake libraries/package.json libraries/package-lock.json
  COMMENT "Fetching the pages' libraries"
  VERBATIM)
ablate_embed(report_render ablate::reports library_files ${libraries})

ablate_library(report_sections sections report_render)
ablate_library(report_paper paper report_sections)

# Cairo has no CMake files, and pkg-config splits a prefix at its spaces.
ablate_program(ablate-figure figure report_render OpenSSL::Crypto)
foreach(library cairo freetype harfbuzz harfbuzz-cairo harfbuzz-subset)
  find_library(${library}_LIBRARY ${library} REQUIRED)
  target_link_libraries(ablate-figure PRIVATE "${${library}_LIBRARY}")
endforeach()
foreach(header cairo ft2build hb)
  find_path(${header}_INCLUDE_DIR ${header}.h PATH_SUFFIXES cairo freetype2 harfbuzz REQUIRED)
  target_include_directories(ablate-figure SYSTEM PRIVATE "${${header}_INCLUDE_DIR}")
endforeach()
