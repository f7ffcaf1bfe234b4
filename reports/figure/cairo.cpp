#include <cairo-ft.h>
#include <cairo-pdf.h>
#include <hb-cairo.h>

#include <boost/crc.hpp>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "reports/figure/drawing.h"

namespace ablate::reports::drawn {
namespace {

constexpr double kPixelsPerPoint = 600.0 / 72;

cairo_status_t append_bytes(void* text, const unsigned char* bytes,
                            unsigned length) {
  static_cast<std::string*>(text)->append(reinterpret_cast<const char*>(bytes),
                                          length);
  return CAIRO_STATUS_SUCCESS;
}

void check(cairo_status_t status) {
  if (status != CAIRO_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cannot draw the figure: ") +
                             cairo_status_to_string(status));
  }
}

void set_colour(cairo_t* cairo, std::uint32_t colour, double opacity = 1) {
  const auto part = [&](int shift) {
    return ((colour >> shift) & 255) / 255.0;
  };
  cairo_set_source_rgba(cairo, part(16), part(8), part(0), opacity);
}

/// Through FreeType, cairo embeds the font itself, and not Type 3 outlines.
/// It caches faces until the program ends, so they are never freed.
void set_font(cairo_t* cairo, const Font& font) {
  static FT_Library library = nullptr;
  static FT_Face face = nullptr;
  if (FT_Init_FreeType(&library) != 0 ||
      FT_New_Memory_Face(library,
                         reinterpret_cast<const FT_Byte*>(font.bytes().data()),
                         std::ssize(font.bytes()), 0, &face) != 0) {
    throw std::runtime_error("cannot load the font " + font.family());
  }
  const Owned<cairo_font_face_t> own(
      cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_NO_HINTING),
      cairo_font_face_destroy);
  cairo_set_font_face(cairo, own.get());
  cairo_set_font_size(cairo, Font::kSize);
}

void draw_path(cairo_t* cairo, const Drawing& drawing, const Path& path) {
  if (path.clipped) {
    const auto& [left, top] = drawing.clip_from;
    cairo_rectangle(cairo, left, top, drawing.clip_to.x - left,
                    drawing.clip_to.y - top);
    cairo_clip(cairo);
  }
  for (const auto& [x, y] : path.points) cairo_line_to(cairo, x, y);
  if (path.fill) {
    cairo_close_path(cairo);
    set_colour(cairo, *path.fill, path.opacity);
    cairo_fill_preserve(cairo);
  }
  if (path.stroke) {
    set_colour(cairo, *path.stroke);
    cairo_set_line_width(cairo, path.thickness);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_dash(cairo, path.dashes.data(),
                   static_cast<int>(path.dashes.size()), 0);
    cairo_stroke(cairo);
  }
  cairo_new_path(cairo);
}

void draw_text(cairo_t* cairo, const Font& font, const Text& text) {
  cairo_translate(cairo, text.at.x, text.at.y);
  if (text.upward) cairo_rotate(cairo, -std::numbers::pi / 2);
  const double start =
      -font.width(text.text) * static_cast<int>(text.anchor) / 2;
  cairo_glyph_t* glyphs = nullptr;
  cairo_text_cluster_t* clusters = nullptr;
  unsigned glyph_count = 0;
  unsigned cluster_count = 0;
  cairo_text_cluster_flags_t flags = CAIRO_TEXT_CLUSTER_FLAG_BACKWARD;
  const double units_per_point = font.units_per_em() / Font::kSize;
  const auto length = static_cast<int>(text.text.size());
  hb_cairo_glyphs_from_buffer(font.shaped(text.text).get(), 1, units_per_point,
                              units_per_point, start, 0, text.text.data(),
                              length, &glyphs, &glyph_count, &clusters,
                              &cluster_count, &flags);
  cairo_show_text_glyphs(cairo, text.text.data(), length, glyphs,
                         static_cast<int>(glyph_count), clusters,
                         static_cast<int>(cluster_count), flags);
  cairo_glyph_free(glyphs);
  cairo_text_cluster_free(clusters);
}

void draw(cairo_t* cairo, const Drawing& drawing, const Font& font) {
  set_font(cairo, font);
  for (const Path& path : drawing.paths) {
    cairo_save(cairo);
    draw_path(cairo, drawing, path);
    cairo_restore(cairo);
  }
  set_colour(cairo, 0);
  for (const Text& text : drawing.texts) {
    cairo_save(cairo);
    draw_text(cairo, font, text);
    cairo_restore(cairo);
  }
  check(cairo_status(cairo));
}

/// Cairo does not say how large a pixel is, and LaTeX would take it for a
/// point.
void add_resolution(std::string& png) {
  constexpr size_t kEndOfHeader = 33;
  constexpr double kPointsPerMetre = 72 / 0.0254;
  const auto big_endian = [](std::uint32_t number) {
    std::string bytes;
    for (const int shift : {24, 16, 8, 0})
      bytes += static_cast<char>(number >> shift);
    return bytes;
  };
  const std::string per_metre = big_endian(static_cast<std::uint32_t>(
      std::lround(kPixelsPerPoint * kPointsPerMetre)));
  const std::string fields = per_metre + per_metre + '\1';  // In metres.
  const std::string chunk = "pHYs" + fields;
  boost::crc_32_type crc;
  crc.process_bytes(chunk.data(), chunk.size());
  png.insert(kEndOfHeader,
             big_endian(static_cast<std::uint32_t>(fields.size())) + chunk +
                 big_endian(crc.checksum()));
}

}  // namespace

std::string to_pdf(const Drawing& drawing, const Font& font) {
  std::string bytes;
  const Owned<cairo_surface_t> surface(
      cairo_pdf_surface_create_for_stream(append_bytes, &bytes, drawing.width,
                                          drawing.height),
      cairo_surface_destroy);
  // pdfLaTeX warns of any later version.
  cairo_pdf_surface_restrict_to_version(surface.get(), CAIRO_PDF_VERSION_1_4);
  cairo_pdf_surface_set_metadata(surface.get(), CAIRO_PDF_METADATA_SUBJECT,
                                 drawing.description.c_str());
  draw(Owned<cairo_t>(cairo_create(surface.get()), cairo_destroy).get(),
       drawing, font);
  cairo_surface_finish(surface.get());
  check(cairo_surface_status(surface.get()));
  return bytes;
}

std::string to_png(const Drawing& drawing, const Font& font) {
  const auto pixels = [](double points) {
    return static_cast<int>(std::lround(points * kPixelsPerPoint));
  };
  const Owned<cairo_surface_t> surface(
      cairo_image_surface_create(CAIRO_FORMAT_RGB24, pixels(drawing.width),
                                 pixels(drawing.height)),
      cairo_surface_destroy);
  const Owned<cairo_t> cairo(cairo_create(surface.get()), cairo_destroy);
  set_colour(cairo.get(), 0xFFFFFF);
  cairo_paint(cairo.get());
  cairo_scale(cairo.get(), kPixelsPerPoint, kPixelsPerPoint);
  draw(cairo.get(), drawing, font);
  std::string bytes;
  check(cairo_surface_write_to_png_stream(surface.get(), append_bytes, &bytes));
  add_resolution(bytes);
  return bytes;
}

}  // namespace ablate::reports::drawn
