find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)
find_package(utf8proc REQUIRED)

# What needs no libtorch.
ablate_library(corpora corpora schema utf8proc::utf8proc
  LibArchive::LibArchive pugixml::pugixml)
ablate_target(corpora metrics)

ablate_library(runners planning corpora model_zoo)
foreach(folder training extraction extraction/use dispatch)
  ablate_target(runners ${folder})
endforeach()

ablate_program(ablate-runner cli runners)
