#pragma once

// What a page says, apart from its format. All text here is plain: each writer
// escapes it for its own format, and nothing else does.

#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace ablate::reports {

struct Link {
  std::string text;
  std::string href;
  bool current = false;
};

/// A mark on a chart. `style` names classes of the style sheet, as everywhere.
struct Shape {
  std::string path;
  std::string style;
  std::string tooltip;
};

struct Label {
  double x = 0;
  double y = 0;
  std::string text;
  std::string style;
};

/// A confidence interval drawn in a table, in percent of the column's width.
struct Whisker {
  double low = 0;
  double middle = 0;
  double high = 0;
  double zero = 0;
  double margin = 0;  // Its reach on each side of zero.
};

/// A cell of a table.
struct Entry {
  std::string text;
  std::optional<double> order;  // What it sorts by, if not by its text.
  std::string style;
  std::string detail;
  std::string href;
  std::optional<Whisker> whisker;
};

enum class Content { kText, kNumber, kDrawing, kCheckbox };

struct Column {
  std::string title;
  Content content = Content::kText;
  std::vector<Label> ticks;  // Of a drawing, with x in percent.
  std::string href;          // Sorts by this column, where a server does that.
  std::string sorted;        // "ascending", "descending" or empty.
  std::string detail;        // Under the title, such as a type.
  bool descends_first = false;  // Its best values are the largest.
};

struct Table {
  std::string id;
  std::vector<Column> columns;
  std::vector<std::vector<Entry>> rows;
  std::string style;
  bool sortable = true;
  std::string footer;
  std::vector<Link> pages;
  std::string sql;
};

struct Legend {
  std::string text;
  std::string style;
};

struct Chart {
  std::string title;
  std::vector<Shape> shapes;
  std::vector<Label> labels;
  std::vector<Legend> legend;
  std::string note;
  // A script makes a chart of curves interactive, from this JSON.
  std::string curves;
  std::string id;
};

struct Charts {
  std::vector<Chart> charts;
};

struct Paragraph {
  std::string text;
  std::string style;  // "quiet", "note", "warning", "empty" or none.
};

struct Finding {
  std::string label;
  std::string style;
  std::vector<Paragraph> sentences;
};

struct Findings {
  std::vector<Finding> findings;
};

struct Code {
  std::string text;
};

/// It opens at its end, and stays there as it grows.
struct Log {
  std::string title;
  std::string text;
};

struct Piece {
  std::string text;
  bool marked = false;
};

struct DiffLine {
  std::string label;  // In the margin.
  std::vector<Piece> pieces;
  std::string style;  // "added", "removed", "place" or none.
};

struct Diff {
  std::string title;
  std::vector<DiffLine> lines;
};

struct Pane {
  std::string label;
  std::string text;
  std::string style;
};

/// Texts side by side.
struct Card {
  std::string title;
  std::string detail;
  std::vector<Pane> panes;
};

struct Image {
  std::string caption;
  std::string source;
};

/// Pictures that a server has, side by side.
struct Gallery {
  std::vector<Image> images;
};

struct Links {
  std::vector<Link> links;
};

struct Option {
  std::string value;
  std::string text;
};

struct Field {
  std::string kind;  // "select", "text", "editor", "hidden" or "button".
  std::string name;
  std::string label;
  std::string value;
  std::vector<Option> options;
  bool required = false;
  std::string action;  // Where a button leads, if not where its form does.
};

struct Form {
  std::string id;
  std::string action;
  std::vector<Field> fields;
  bool posts = false;  // It changes something.
};

struct RatingScale {
  std::string name;  // Of its field.
  std::string label;
  int score = 0;  // Zero if none has been given.
};

struct RatedText {
  std::string title;
  std::string text;
  std::vector<RatingScale> scales;
};

/// Asks for a score from 1 to 5 on each scale of each text.
struct RatingForm {
  std::string action;
  std::vector<RatedText> texts;
  bool has_previous = false;  // There is a page to go back to.
};

struct Share {
  std::string state;
  std::string text;
  double start = 0;  // In percent.
  double width = 0;
};

struct ProgressBar {
  std::vector<Share> shares;
  std::string caption;
};

using Block =
    std::variant<Paragraph, Findings, Table, Charts, Code, Card, Links, Form,
                 ProgressBar, RatingForm, Gallery, Log, Diff>;

enum class Rank { kPart, kSubpart, kFolded, kTile };

struct Section {
  std::string id;
  std::string heading;
  std::vector<Block> blocks;
  Rank rank = Rank::kPart;
  std::string href;  // Where a tile leads.
};

using Sections = std::vector<Section>;

inline void append(Sections& sections, Sections more) {
  for (Section& section : more) sections.push_back(std::move(section));
}

struct Page {
  std::string title;
  std::string subtitle;
  std::vector<Link> site;  // The bar at the top; none in a file.
  std::vector<Link> tabs;
  Sections sections;
  bool live = false;  // The browser keeps it up to date.
};

}  // namespace ablate::reports
