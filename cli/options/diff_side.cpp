#include <unistd.h>

#include "cli/options/query_options.h"
#include "options/time_values.h"
#include "options/values.h"

namespace cfgprof {
namespace {

/// A comma starts a new selector only if a `=` follows before the next comma, so that paths and values may contain
/// commas.
std::vector<std::string> split_selectors(std::string_view text) {
  std::vector<std::string> selectors;
  while (!text.empty()) {
    const std::string_view selector = text.substr(0, text.find(','));
    if (selectors.empty() || selector.find('=') != std::string_view::npos) {
      selectors.emplace_back(selector);
    } else {
      selectors.back().append(",").append(selector);
    }
    text.remove_prefix(std::min(selector.size() + 1, text.size()));
  }
  return selectors;
}

Result<> apply_selector(const std::string& selector, Query& query, Labels& labels, Timestamp now) {
  const std::size_t equals = selector.find('=');
  if (equals == std::string::npos) {
    query.database = selector;
    return {};
  }
  const std::string key = tidied(selector.substr(0, equals));
  const std::string value = selector.substr(equals + 1);
  if (key.starts_with("label.")) return add_label_to_match(labels, selector.substr(selector.find('.') + 1));
  if (key == "db") {
    ASSIGN_OR_RETURN(query.database, parse_text(value));
  } else if (key == "build" || key == "binary") {
    ASSIGN_OR_RETURN(query.binary, parse_name(value));
  } else if (key == "since" || key == "until") {
    ASSIGN_OR_RETURN((key == "since" ? query.selection.since : query.selection.until), parse_time(value, now));
  } else {
    return fail(
        "there is no such file, and '{0}' is not a selector; use db, build, since, until or label.KEY (as label.{0})",
        key);
  }
  return {};
}

}  // namespace

Result<Query> parse_side(const std::string& text, Query query, Timestamp now) {
  if (::access(text.c_str(), F_OK) == 0) {
    query.database = text;
    return query;
  }
  Labels labels;
  for (const std::string& selector : split_selectors(text))
    RETURN_IF_ERROR(apply_selector(selector, query, labels, now));
  Selection& selection = query.selection;
  for (const auto& [key, value] : labels) selection.labels[key] = value;
  if (selection.since && selection.until && *selection.since >= *selection.until) {
    return fail("since must be before until; a date means the start of that day, and 2h means two hours ago");
  }
  return query;
}

}  // namespace cfgprof
