# Installs the libraries that pages use, as package-lock.json pins them, and joins
# them into libraries.js and libraries.css in the current folder.
file(COPY "${CMAKE_CURRENT_LIST_DIR}/package.json"
  "${CMAKE_CURRENT_LIST_DIR}/package-lock.json" DESTINATION .)
execute_process(
  COMMAND "${NPM}" ci --prefer-offline --ignore-scripts --no-audit --no-fund
    --no-update-notifier
  OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

# Appends a file of a package to a variable, under that package's licence.
function(append_library variable package path)
  file(READ "node_modules/${package}/LICENSE" licence)
  file(READ "node_modules/${package}/${path}" code)
  set(${variable} "${${variable}}/* ${package}\n\n${licence}*/\n${code}\n" PARENT_SCOPE)
endfunction()

append_library(script idiomorph dist/idiomorph.min.js)
append_library(script uplot dist/uPlot.iife.min.js)
append_library(style uplot dist/uPlot.min.css)
file(WRITE libraries.js "${script}")
file(WRITE libraries.css "${style}")
