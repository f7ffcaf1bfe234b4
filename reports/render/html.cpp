#include "reports/render/html.h"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <inja/inja.hpp>
#include <map>
#include <set>
#include <sstream>

#include "common/json.h"
#include "reports/render/tables.h"
#include "schema/marks.h"

namespace ablate::reports {

const std::map<std::string_view, std::string_view>& template_files();
const std::map<std::string_view, std::string_view>& asset_files();
const std::map<std::string_view, std::string_view>& library_files();

#define TEMPLATE_DATA NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE
TEMPLATE_DATA(Link, text, href, current)
TEMPLATE_DATA(Shape, path, style, tooltip)
TEMPLATE_DATA(Label, x, y, text, style)
TEMPLATE_DATA(Whisker, low, middle, high, zero, margin)
TEMPLATE_DATA(Legend, text, style)
TEMPLATE_DATA(Chart, title, shapes, labels, legend, note, curves, id)
TEMPLATE_DATA(Charts, charts)
TEMPLATE_DATA(Paragraph, text, style)
TEMPLATE_DATA(Finding, label, style, sentences)
TEMPLATE_DATA(Findings, findings)
TEMPLATE_DATA(Code, text)
TEMPLATE_DATA(Log, title, text)
TEMPLATE_DATA(Piece, text, marked)
TEMPLATE_DATA(DiffLine, label, pieces, style)
TEMPLATE_DATA(Diff, title, lines)
TEMPLATE_DATA(Image, caption, source)
TEMPLATE_DATA(Gallery, images)
TEMPLATE_DATA(Links, links)
TEMPLATE_DATA(Option, value, text)
TEMPLATE_DATA(Field, kind, name, label, value, options, required, action)
TEMPLATE_DATA(Form, id, action, fields, posts)
TEMPLATE_DATA(RatingScale, name, label, score)
TEMPLATE_DATA(RatedText, title, text, scales)
TEMPLATE_DATA(RatingForm, action, texts, has_previous)
TEMPLATE_DATA(Share, state, text, start, width)
TEMPLATE_DATA(ProgressBar, shares, caption)
#undef TEMPLATE_DATA

namespace {

/// In the order of Block's alternatives.
constexpr std::array<const char*, std::variant_size_v<Block>> kBlockTemplates{
    "paragraph.html", "findings.html", "table.html",   "charts.html",
    "code.html",      "card.html",     "links.html",   "form.html",
    "progress.html",  "rating.html",   "gallery.html", "log.html",
    "diff.html"};

/// Every value that a template prints is escaped, with no way to opt out.
class Templates {
 public:
  Templates() {
    environment_.set_html_autoescape(true);
    environment_.set_trim_blocks(true);
    environment_.set_lstrip_blocks(true);
    for (const auto& [name, text] : template_files()) {
      parsed_.emplace(name, environment_.parse(text));
    }
  }

  void write(std::ostream& out, std::string_view name, const Json& data) {
    environment_.render_to(out, parsed_.at(name), data);
  }

 private:
  inja::Environment environment_;
  std::map<std::string_view, inja::Template> parsed_;
};

void write_template(std::ostream& out, std::string_view name,
                    const Json& data) {
  static Templates templates;
  templates.write(out, name, data);
}

/// Scripts become one module, so they lose their imports of each other.
std::string joined_assets(std::string_view extension) {
  std::string text;
  for (const auto* files : {&library_files(), &asset_files()}) {
    for (const auto& [name, content] : *files) {
      if (name.ends_with(extension)) text += content;
    }
  }
  for (size_t at = 0; (at = text.find("\nimport {", at)) != std::string::npos;)
    text.erase(at, text.find(';', at) + 1 - at);
  return text;
}

const std::string& style_sheet() {
  static const std::string text = joined_assets(".css");
  return text;
}

const std::string& page_script() {
  static const std::string text = joined_assets(".js");
  return text;
}

std::string policy_source(const std::string& text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  EVP_Digest(text.data(), text.size(), digest.data(), nullptr, EVP_sha256(),
             nullptr);
  std::array<unsigned char, size_t{2} * SHA256_DIGEST_LENGTH> base64{};
  const int length =
      EVP_EncodeBlock(base64.data(), digest.data(), digest.size());
  return "'sha256-" + std::string(base64.begin(), base64.begin() + length) +
         "'";
}

std::string content_name(Content content) {
  constexpr const char* kNames[] = {"text", "number", "drawing", "checkbox"};
  return kNames[static_cast<size_t>(content)];
}

Json row_data(const Table& table, const std::vector<Entry>& row,
              bool sortable) {
  Json entries = Json::array();
  for (size_t i = 0; i < row.size(); ++i) {
    const Entry& entry = row[i];
    Json& data = entries.emplace_back();
    data["content"] = content_name(table.columns[i].content);
    data["text"] = entry.text;
    data["style"] = entry.style + (is_long(entry.text) ? " long" : "");
    data["detail"] = entry.detail;
    data["href"] = entry.href;
    data["order"] = entry.order && sortable ? to_text(*entry.order) : "";
    data["whisker"] = entry.whisker ? Json(*entry.whisker) : Json();
  }
  return {{"entries", std::move(entries)}};
}

/// Row by row, so that a long table is never held as JSON.
void write_block(std::ostream& out, const char* name, const Table& table) {
  const bool sortable = table.sortable && table.rows.size() > 1;
  Json data{{"id", table.id},          {"style", table.style},
            {"sortable", sortable},    {"sql", table.sql},
            {"footer", table.footer},  {"pages", table.pages},
            {"columns", Json::array()}};
  data["wide"] = is_wider_than_paper(table);
  for (const Column& column : table.columns) {
    data["columns"].push_back({{"title", column.title},
                               {"content", content_name(column.content)},
                               {"ticks", column.ticks},
                               {"long", is_long(column.title)},
                               {"detail", column.detail},
                               {"href", column.href},
                               {"descends", column.descends_first},
                               {"sorted", column.sorted}});
  }
  write_template(out, name, data);
  for (const std::vector<Entry>& row : table.rows) {
    write_template(out, "table_row.html", row_data(table, row, sortable));
  }
  write_template(out, "table_end.html", data);
}

/// Highlights marked spans, and shows which of them the last pane, which is the
/// gold, does not have.
void write_block(std::ostream& out, const char* name, const Card& card) {
  Json data{
      {"title", card.title}, {"detail", card.detail}, {"panes", Json::array()}};
  // An empty answer says something, but only beside some text.
  std::vector<Pane> panes = card.panes;
  const bool has_text = std::ranges::any_of(
      panes, [](const Pane& pane) { return !pane.text.empty(); });
  std::erase_if(panes, [&](const Pane& pane) {
    return pane.text.empty() && (!has_text || pane.style == "input");
  });
  std::set<std::tuple<size_t, std::string, std::string>> gold;
  for (size_t i = panes.size(); i-- > 0;) {
    const Pane& pane = panes[i];
    Json& own = data["panes"][i] = {{"label", pane.label},
                                    {"style", pane.style},
                                    {"pieces", Json::array()}};
    for (size_t place = 0; const auto& [text, label] : pieces_of(pane.text)) {
      if (!label.empty() && i + 1 == panes.size())
        gold.emplace(place, text, label);
      own["pieces"].push_back(
          {{"text", text},
           {"label", label},
           {"wrong", !gold.contains({place, text, label})}});
      place += text.size();
    }
  }
  write_template(out, name, data);
}

void write_block(std::ostream& out, const char* name, const auto& block) {
  write_template(out, name, Json(block));
}

void write_section(std::ostream& out, const Section& section) {
  const Json data{{"id", section.id},
                  {"heading", section.heading},
                  {"href", section.href},
                  {"tile", section.rank == Rank::kTile},
                  {"part", section.rank == Rank::kPart},
                  {"folded", section.rank == Rank::kFolded}};
  write_template(out, "section.html", data);
  for (const Block& block : section.blocks) {
    const char* name = kBlockTemplates[block.index()];
    std::visit([&](const auto& content) { write_block(out, name, content); },
               block);
  }
  write_template(out, "section_end.html", data);
}

}  // namespace

std::string to_html(const Page& page) {
  const Json data{{"title", page.title}, {"subtitle", page.subtitle},
                  {"site", page.site},   {"tabs", page.tabs},
                  {"live", page.live},   {"policy", content_security_policy()}};
  std::ostringstream out;
  write_template(out, "head.html", data);
  out << "<style>" << style_sheet() << "</style>\n"
      << "<script type=\"module\">" << page_script() << "</script>\n";
  write_template(out, "page.html", data);
  for (const Section& section : page.sections) write_section(out, section);
  write_template(out, "page_end.html", data);
  return std::move(out).str();
}

const std::string& content_security_policy() {
  static const std::string policy =
      "default-src 'none'; style-src " + policy_source(style_sheet()) +
      "; script-src " + policy_source(page_script()) +
      "; img-src 'self' data:; connect-src 'self'; form-action 'self'; "
      "base-uri "
      "'none'";
  return policy;
}

}  // namespace ablate::reports
