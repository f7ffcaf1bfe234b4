find_package(Boost 1.88 REQUIRED CONFIG COMPONENTS process filesystem)
find_package(CLI11 REQUIRED)
find_package(libpqxx REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_program(ABLATE_INITDB initdb REQUIRED)
cmake_path(GET ABLATE_INITDB PARENT_PATH postgres_bin)
set(ABLATE_POSTGRES_BIN "${postgres_bin}" CACHE STRING
  "The folder of PostgreSQL's programs; if relative, from that of ablate")

# The harness waits on processes and the database; a quick build matters more.
add_compile_options($<$<CONFIG:Release>:-O1>)

ablate_library(system system schema Threads::Threads
  Boost::process Boost::filesystem)
# Apart, so that ablate-tracer need not load Boost and ICU for each job.
get_target_property(system_sources system SOURCES)
set_source_files_properties(${system_sources} PROPERTIES UNITY_GROUP files)
set_source_files_properties(system/process.cpp system/runner_program.cpp
  PROPERTIES UNITY_GROUP processes)
set_target_properties(system PROPERTIES UNITY_BUILD_MODE GROUP)
ablate_library(log_formats ingest/formats system)
ablate_library(study study log_formats yaml-cpp::yaml-cpp)
ablate_embed(study ablate key_files study/keys.yaml)
ablate_library(public_data data system http_client yaml-cpp::yaml-cpp archives)
ablate_embed(public_data ablate catalogue_files data/corpora.yaml)
ablate_library(inputs inputs system)
ablate_embed(inputs ablate python_files inputs/sitecustomize.py)
ablate_library(design design Boost::headers)
# Choosing among many cells is the one long computation here.
target_compile_options(design PRIVATE $<$<CONFIG:Release>:-O2>)
ablate_library(planning planning study design inputs)
ablate_library(database database system http_client libpqxx::pqxx PostgreSQL::PostgreSQL)
target_compile_definitions(database PRIVATE ABLATE_POSTGRES_BIN="${ABLATE_POSTGRES_BIN}")
ablate_library(queue queue database planning)

# The header alone: its CMake target would add TLS and compression.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
add_library(httplib INTERFACE)
target_include_directories(httplib SYSTEM INTERFACE "${HTTPLIB_INCLUDE_DIR}")
# The console keeps its query in the address, and all ranks of a job may connect at once.
target_compile_definitions(httplib INTERFACE CPPHTTPLIB_REQUEST_URI_MAX_LENGTH=65536
  CPPHTTPLIB_FORM_URL_ENCODED_PAYLOAD_MAX_LENGTH=65536 CPPHTTPLIB_LISTEN_BACKLOG=512)

ablate_library(collectors ingest/collect log_formats)
ablate_library(mlflow_server ingest/mlflow collectors)
target_link_libraries(mlflow_server PRIVATE httplib)
# A job waits for it at each point that it logs.
target_compile_options(mlflow_server PRIVATE $<$<CONFIG:Release>:-O2>)
ablate_library(scheduler scheduler queue mlflow_server)
ablate_target(scheduler ingest)
target_compile_definitions(system PRIVATE ABLATE_VERSION="${PROJECT_VERSION}")

ablate_library(import_sources imports/sources study tables http_client SQLite3::SQLite3)
ablate_library(imports imports import_sources scheduler)
ablate_library(results results queue report_paper)
find_file(ABLATE_FONT DejaVuSans.ttf PATHS ${CMAKE_PREFIX_PATH} PATH_SUFFIXES fonts REQUIRED
  DOC "The font of figures; if relative, from the folder of ablate")
target_compile_definitions(results PRIVATE ABLATE_FONT="${ABLATE_FONT}")
ablate_library(http dashboard/http system http_client)
target_link_libraries(http PRIVATE httplib OpenSSL::SSL)
ablate_library(dashboard dashboard results scheduler http)

ablate_program(ablate-guard guard)
# It starts once for each job, and loading these would take most of its time.
target_link_options(ablate-guard PRIVATE -static-libstdc++ -static-libgcc)
ablate_program(ablate-tracer tracer inputs)
# A job waits for these two at each file that it opens.
target_compile_options(inputs PRIVATE $<$<CONFIG:Release>:-O2>)
target_compile_options(ablate-tracer PRIVATE $<$<CONFIG:Release>:-O2>)
target_link_options(ablate-tracer PRIVATE LINKER:--as-needed)
ablate_program(ablate cli imports dashboard public_data CLI11::CLI11)
add_dependencies(ablate ablate-figure ablate-guard ablate-tracer)

# What `ablate init` writes.
set(configs "${PROJECT_SOURCE_DIR}/configs")
file(GLOB_RECURSE examples CONFIGURE_DEPENDS "${configs}/synthetic/*.jsonl")
foreach(name quickstart.yaml cdr.yaml kg.yaml kg-cpu.yaml kg-small.yaml kg-subset.yaml lebert.yaml
    lebert-small.yaml dialogue.yaml dialogue-small.yaml instruction.yaml adapters.yaml
    ddi/make_csv.py ddi/study.yaml
    llama-factory/make_data.py llama-factory/requirements.txt llama-factory/sft.yaml
    llama-factory/study.yaml
    peft/requirements.txt peft/study.yaml peft/train.py)
  list(APPEND examples "${configs}/${name}")
endforeach()
ablate_embed(ablate ablate example_files ${examples})
