#pragma once

#include "reports/figure/figure.h"
#include "reports/paper/table.h"

namespace ablate::reports {

/// Throws InputError for an unknown figure, or an option that it does not take.
/// It needs no study.
void check_figure_request(const PaperRequest& request);

/// Its description is a caption. Throws InputError if the request does not suit
/// the study.
Figure paper_figure(const PaperSource& source, const PaperRequest& request);

/// What the kinds of figure share.
class FigureMaker {
 public:
  FigureMaker(const PaperSource& source, const PaperRequest& request);

  Figure effects();
  Figure trend();
  Figure curves();
  Figure cost();

 private:
  /// The levels of `by` axes and of `more` that tell series apart, in words.
  std::string series_name(const Levels& levels,
                          std::optional<size_t> more = {}) const;
  /// Adds the task, if the figure has several.
  std::string with_task(std::string name, const Measures& measures,
                        const Measure& measure) const;
  /// Marks `name`, and keeps the note for the caption.
  std::string noted(const std::string& name, const std::string& note);
  /// As for a table that shows these axes and the `by` ones.
  Arrangement showing(const std::vector<size_t>& axes) const;
  std::optional<size_t> axis_or_first_compared() const;
  Measures one_metric() const;
  void add_effects(const Measures& measures, size_t axis, bool with_heading,
                   Standings& all, Figure& figure);
  bool is_wanted(size_t axis, int level) const;
  FigureSeries trend_line(const Analysis& analysis, const Trend& trend,
                          double factor, const std::string& name);
  /// Each marker says its levels of `others`.
  FigureSeries cost_markers(const std::vector<const Cell*>& cells,
                            Number Cell::* cost, double factor,
                            const std::vector<size_t>& others,
                            const std::string& name);
  Figure finished(Figure figure, const std::string& caption) const;

  const PaperSource& source_;
  const PaperRequest& request_;
  const Results& results_;
  Names names_;
  LevelChoices where_;
  std::map<std::string, std::vector<std::string>> notes_;  // With their names.
};

}  // namespace ablate::reports
