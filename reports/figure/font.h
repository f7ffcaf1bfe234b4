#pragma once

#include <hb.h>

#include <memory>
#include <string>
#include <vector>

namespace ablate::reports::drawn {

/// Owns an object of a C library.
template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

/// The one typeface of a figure, at its one size.
class Font {
 public:
  static constexpr double kSize = 7;  // In points.
  static constexpr double kLineHeight = 8.5;
  /// From the baseline up to the middle of a digit.
  static constexpr double kMiddle = 2.5;

  /// Throws InputError unless it is a TrueType or OpenType file.
  explicit Font(const std::string& file);

  const std::string& bytes() const { return bytes_; }
  int units_per_em() const;
  std::string family() const;

  /// Its glyphs, in the font's units. Throws InputError if the font lacks one.
  Owned<hb_buffer_t> shaped(const std::string& text) const;
  double width(const std::string& text) const;

  /// Breaks at spaces, and within a word that is too long.
  std::vector<std::string> wrapped(const std::string& text, double room) const;

  /// A font file with no more than the glyphs that `text` needs.
  std::string subset(const std::string& text) const;

 private:
  std::string bytes_;
  Owned<hb_face_t> face_{nullptr, hb_face_destroy};
  Owned<hb_font_t> font_{nullptr, hb_font_destroy};
};

}  // namespace ablate::reports::drawn
