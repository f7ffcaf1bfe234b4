# Each folder is one target, compiled as one translation unit: the libraries'
# headers cost far more than the code. File-local names must therefore be
# unique within a folder.
function(ablate_target name folder)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  target_sources(${name} PRIVATE ${sources})
  target_include_directories(${name} PRIVATE "${PROJECT_SOURCE_DIR}")
  # Designated initialisers may leave members at their defaults.
  target_compile_options(${name} PRIVATE
    -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  set_target_properties(${name} PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()

# ablate_library(<name> <folder> <libraries>...)
function(ablate_library name folder)
  add_library(${name} STATIC)
  ablate_target(${name} ${folder})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# ablate_program(<name> <folder> <libraries>...)
function(ablate_program name folder)
  add_executable(${name})
  ablate_target(${name} ${folder})
  target_link_libraries(${name} PRIVATE ${ARGN})
  add_dependencies(programs ${name})
  # CMake would pad a separate RPATH for the build with an empty entry, which
  # has the loader search the current folder.
  set_target_properties(${name} PROPERTIES
    INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
  install(TARGETS ${name})
endfunction()

# ablate_tests(<name> <folder> <libraries>...)
function(ablate_tests name folder)
  add_executable(${name})
  ablate_target(${name} ${folder})
  target_compile_options(${name} PRIVATE -O0)
  target_link_libraries(${name} PRIVATE
    test_support GTest::gmock GTest::gtest_main ${ARGN})
  gtest_discover_tests(${name}
    DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 300 LABELS ${name})
endfunction()

# ablate_embed(<target> <namespace> <function> <files>...) compiles files into
# the target. The target declares, in that namespace,
#   const std::map<std::string_view, std::string_view>& <function>();
# which maps each file's name to its content. Under configs/, the name is the
# path from there.
function(ablate_embed target namespace function)
  set(output "${CMAKE_CURRENT_BINARY_DIR}/embedded/${function}.cpp")
  add_custom_command(OUTPUT "${output}"
    COMMAND "${CMAKE_COMMAND}" "-DNAMESPACE=${namespace}"
      "-DFUNCTION=${function}" "-DFILES=${ARGN}" "-DOUTPUT=${output}"
      -P "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    DEPENDS ${ARGN} "${PROJECT_SOURCE_DIR}/cmake/Embed.cmake"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}"
    VERBATIM)
  target_sources(${target} PRIVATE "${output}")
  set_source_files_properties("${output}" PROPERTIES
    SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)
endfunction()
