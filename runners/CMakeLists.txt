find_package(LibArchive REQUIRED)
find_package(pugixml REQUIRED)

# What needs no libtorch.
ablate_library(corpora corpora schema model_files LibArchive::LibArchive pugixml::pugixml)
ablate_target(corpora metrics)

# What the three runners share.
ablate_library(runner_core planning corpora model_zoo)
foreach(folder training use)
  ablate_target(runner_core ${folder})
endforeach()

foreach(runner extraction tagging dialogue)
  ablate_library(${runner} ${runner} runner_core)
endforeach()
ablate_target(extraction extraction/use)
ablate_library(runners dispatch extraction tagging dialogue)

ablate_program(ablate-runner cli runners)
