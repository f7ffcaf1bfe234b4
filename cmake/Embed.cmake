# Writes the source file that ablate_embed describes.
set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME)
  cmake_path(SET configs NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../configs")
  cmake_path(IS_PREFIX configs "${path}" is_example)
  if(is_example)
    file(RELATIVE_PATH name "${configs}" "${path}")
  endif()
  file(SIZE "${path}" size)
  file(READ "${path}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  string(APPEND entries "    {\"${name}\", {\"${escaped}\", ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include <map>
#include <string_view>
namespace ${NAMESPACE} {
const std::map<std::string_view, std::string_view>& ${FUNCTION}() {
  static const std::map<std::string_view, std::string_view> files{
${entries}  };
  return files;
}
}
")
