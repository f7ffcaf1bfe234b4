// Cairo's own SVG has outlines in place of text.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>

#include <algorithm>

#include "reports/figure/drawing.h"

namespace ablate::reports::drawn {
namespace {

std::string xml_text(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    if (std::string_view("<>&\"").find(letter) == std::string_view::npos) {
      escaped += letter;
    } else {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    }
  }
  return escaped;
}

std::string base64(const std::string& bytes) {
  std::string text((bytes.size() / 3 * 4) + 5, '\0');
  text.resize(
      EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                      reinterpret_cast<const unsigned char*>(bytes.data()),
                      static_cast<int>(bytes.size())));
  return text;
}

std::string svg_path(const Path& path) {
  std::string svg = "<path d=\"M";
  for (const auto& [x, y] : path.points)
    svg += fmt::format(" {:.2f},{:.2f}", x, y);
  svg += path.fill ? fmt::format(R"( Z" fill="#{:06x}" fill-opacity="{}")",
                                 *path.fill, path.opacity)
                   : R"(" fill="none")";
  if (path.stroke) {
    svg += fmt::format(R"( stroke="#{:06x}" stroke-width="{}")", *path.stroke,
                       path.thickness);
  }
  if (!path.dashes.empty())
    svg +=
        fmt::format(R"( stroke-dasharray="{}")", fmt::join(path.dashes, " "));
  return svg + (path.clipped ? " clip-path=\"url(#plot)\"/>\n" : "/>\n");
}

std::string svg_text(const Text& text) {
  constexpr const char* kAnchors[] = {"start", "middle", "end"};
  return fmt::format(
      "<text transform=\"translate({:.2f} {:.2f}){}\" "
      "text-anchor=\"{}\">{}</text>\n",
      text.at.x, text.at.y, text.upward ? " rotate(-90)" : "",
      kAnchors[static_cast<size_t>(text.anchor)], xml_text(text.text));
}

}  // namespace

std::string to_svg(const Drawing& drawing, const Font& font) {
  std::string body;
  std::string letters;
  for (const Path& path : drawing.paths) body += svg_path(path);
  for (const Text& text : drawing.texts) {
    body += svg_text(text);
    letters += text.text;
  }
  // Under its own name, an editor that ignores the embedded font finds it.
  std::string family = font.family();
  std::erase_if(family, [](unsigned char letter) {
    return std::isalnum(letter) == 0 && letter != ' ';
  });
  return fmt::format(
      R"svg(<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{0:.2f}pt" height="{1:.2f}pt" viewBox="0 0 {0:.2f} {1:.2f}" role="img" font-family="'{2}', sans-serif" font-size="{3}" text-rendering="geometricPrecision" stroke-linejoin="round">
<title>{4}</title>
<style>@font-face {{ font-family: '{2}'; src: url(data:font/ttf;base64,{5}) }}</style>
<clipPath id="plot"><rect x="{6:.2f}" y="{7:.2f}" width="{8:.2f}" height="{9:.2f}"/></clipPath>
<rect width="100%" height="100%" fill="#fff"/>
{10}</svg>
)svg",
      drawing.width, drawing.height, family, Font::kSize,
      xml_text(drawing.description), base64(font.subset(letters)),
      drawing.clip_from.x, drawing.clip_from.y,
      drawing.clip_to.x - drawing.clip_from.x,
      drawing.clip_to.y - drawing.clip_from.y, body);
}

}  // namespace ablate::reports::drawn
