#include "reports/figure/font.h"

#include <fmt/format.h>
#include <hb-ot.h>
#include <hb-subset.h>

#include <array>
#include <span>

#include "common/errors.h"
#include "common/files.h"
#include "common/text.h"

namespace ablate::reports::drawn {
namespace {

Owned<hb_buffer_t> buffer_of(const std::string& text) {
  Owned<hb_buffer_t> buffer(hb_buffer_create(), hb_buffer_destroy);
  hb_buffer_add_utf8(buffer.get(), text.data(), static_cast<int>(text.size()),
                     0, -1);
  return buffer;
}

std::span<const hb_glyph_info_t> glyphs_in(const Owned<hb_buffer_t>& buffer) {
  return {hb_buffer_get_glyph_infos(buffer.get(), nullptr),
          hb_buffer_get_length(buffer.get())};
}

}  // namespace

Font::Font(const std::string& file) : bytes_(read_file(file)) {
  const Owned<hb_blob_t> blob(
      hb_blob_create(bytes_.data(), bytes_.size(), HB_MEMORY_MODE_READONLY,
                     nullptr, nullptr),
      hb_blob_destroy);
  face_.reset(hb_face_create(blob.get(), 0));
  if (hb_face_get_glyph_count(face_.get()) == 0)
    throw InputError(file + " is not a TrueType or OpenType font");
  font_.reset(hb_font_create(face_.get()));
}

int Font::units_per_em() const {
  return static_cast<int>(hb_face_get_upem(face_.get()));
}

std::string Font::family() const {
  std::array<char, 128> name{};
  unsigned length = name.size();
  hb_ot_name_get_utf8(face_.get(), HB_OT_NAME_ID_FONT_FAMILY,
                      HB_LANGUAGE_INVALID, &length, name.data());
  return name.data();
}

Owned<hb_buffer_t> Font::shaped(const std::string& text) const {
  Owned<hb_buffer_t> buffer = buffer_of(text);
  hb_buffer_guess_segment_properties(buffer.get());
  // A ligature would hide its word from a search.
  const hb_feature_t no_ligatures{HB_TAG('l', 'i', 'g', 'a'), 0,
                                  HB_FEATURE_GLOBAL_START,
                                  HB_FEATURE_GLOBAL_END};
  hb_shape(font_.get(), buffer.get(), &no_ligatures, 1);
  for (const hb_glyph_info_t& glyph : glyphs_in(buffer)) {
    if (glyph.codepoint != 0) continue;
    const std::string rest = text.substr(glyph.cluster);
    throw InputError(fmt::format(
        "the font {} has no '{}'; give --font FILE with one that has, or give "
        "the name that has it a label",
        family(), rest.substr(0, character_starts(rest)[1])));
  }
  return buffer;
}

double Font::width(const std::string& text) const {
  const Owned<hb_buffer_t> buffer = shaped(text);
  double units = 0;
  for (const hb_glyph_position_t& glyph :
       std::span(hb_buffer_get_glyph_positions(buffer.get(), nullptr),
                 hb_buffer_get_length(buffer.get()))) {
    units += glyph.x_advance;
  }
  return units * kSize / units_per_em();
}

std::vector<std::string> Font::wrapped(const std::string& text,
                                       double room) const {
  std::vector<std::string> lines;
  std::string line;
  const std::vector<size_t> starts = character_starts(text);
  for (size_t i = 0; i + 1 < starts.size(); ++i) {
    const std::string letter =
        text.substr(starts[i], starts[i + 1] - starts[i]);
    if (!line.empty() && letter != " " && width(line + letter) > room) {
      size_t end = line.find_last_of(' ');
      if (end == std::string::npos) end = line.find_last_of("/_-");
      end = end == std::string::npos ? line.size() : end + 1;
      lines.emplace_back(trimmed(line.substr(0, end)));
      line.erase(0, end);
    }
    line += letter;
  }
  lines.push_back(line);
  return lines;
}

std::string Font::subset(const std::string& text) const {
  const Owned<hb_subset_input_t> input(hb_subset_input_create_or_fail(),
                                       hb_subset_input_destroy);
  // Until it is shaped, a buffer holds code points.
  const Owned<hb_buffer_t> letters = buffer_of(text);
  for (const hb_glyph_info_t& letter : glyphs_in(letters))
    hb_set_add(hb_subset_input_unicode_set(input.get()), letter.codepoint);
  const Owned<hb_face_t> face(hb_subset_or_fail(face_.get(), input.get()),
                              hb_face_destroy);
  if (!face) throw InputError("the font " + family() + " cannot be embedded");
  const Owned<hb_blob_t> blob(hb_face_reference_blob(face.get()),
                              hb_blob_destroy);
  return {hb_blob_get_data(blob.get(), nullptr),
          hb_blob_get_length(blob.get())};
}

}  // namespace ablate::reports::drawn
