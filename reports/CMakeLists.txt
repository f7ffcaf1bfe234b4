find_package(inja REQUIRED)

ablate_library(report_stats stats schema)

# Only the statistics gain from more optimisation; a quick build matters more.
add_compile_options($<$<CONFIG:Release>:-O1>)

ablate_library(report_render render report_stats)
target_link_libraries(report_render PRIVATE pantor::inja)
file(GLOB templates CONFIGURE_DEPENDS templates/*)
ablate_embed(report_render ablate::reports template_files ${templates})
file(GLOB assets CONFIGURE_DEPENDS assets/*.css assets/*.js)
ablate_embed(report_render ablate::reports asset_files ${assets})

ablate_library(report_sections sections report_render)
