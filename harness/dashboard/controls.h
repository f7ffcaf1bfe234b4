#pragma once

// Paging, sorting and filtering, all kept in the address.

#include "harness/dashboard/address.h"
#include "reports/stats/results.h"

namespace ablate::dashboard {

constexpr size_t kPageRows = 100;

/// The previous and next pages, if there are any.
std::vector<reports::Link> page_links(const Address& here,
                                      const std::string& parameter,
                                      size_t total, size_t page_size,
                                      const std::string& anchor);

/// Such as "101–200 of 385".
std::string page_range(size_t skipped, size_t shown, size_t total);

/// Makes a column's head a link that sorts by `key`, best first, or reverses
/// that order.
/// `first_page` is the present address, turned to the table's first page.
void link_sorting(reports::Column& column, const Address& first_page,
                  const std::string& parameter, const std::string& key,
                  const std::string& anchor);

/// Sorts each table as the address asks, and keeps one page of its rows.
void paginate(reports::Sections& sections, const Address& here);

/// The levels that `level.AXIS` parameters ask for. Throws InputError.
reports::Levels level_filter(const Address& here,
                             const reports::Results& results);

Address with_levels(Address address, const reports::Results& results,
                    const reports::Levels& levels);

/// A choice among `values`, or of none if `any` names that choice.
reports::Field choice(const Address& here, const std::string& name,
                      const std::string& label,
                      const std::vector<std::string>& values,
                      const std::string& any = "any");

/// A choice for each axis, then `more`, then a button.
reports::Form filter_form(const Address& here, const reports::Results& results,
                          std::vector<reports::Field> more = {});

}  // namespace ablate::dashboard
