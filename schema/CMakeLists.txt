find_package(Boost CONFIG REQUIRED)
find_package(utf8proc REQUIRED)

ablate_library(schema . fmt::fmt nlohmann_json::nlohmann_json OpenSSL::Crypto Boost::headers
  utf8proc::utf8proc)

file(GLOB migrations CONFIGURE_DEPENDS sql/*.sql)
ablate_embed(schema ablate migration_files ${migrations})
