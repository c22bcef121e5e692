#include "cli/options/diff_side.h"

#include <unistd.h>

#include "options/time_values.h"
#include "options/values.h"

namespace cfgprof {
namespace {

/// A comma begins a new piece only if a `=` follows before the next, so that paths and values may hold commas.
std::vector<std::string> pieces_of(std::string_view text) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find(','));
    if (pieces.empty() || piece.find('=') != std::string_view::npos) {
      pieces.emplace_back(piece);
    } else {
      pieces.back().append(",").append(piece);
    }
    text.remove_prefix(std::min(piece.size() + 1, text.size()));
  }
  return pieces;
}

Result<> apply(const std::string& piece, Query& query, Labels& labels, Timestamp now) {
  const std::size_t equals = piece.find('=');
  if (equals == std::string::npos) {
    query.database = piece;
    return {};
  }
  const std::string key = tidied(piece.substr(0, equals));
  const std::string value = piece.substr(equals + 1);
  if (key.starts_with("label.")) return add_label_to_match(labels, piece.substr(piece.find('.') + 1));
  if (key == "db") {
    ASSIGN_OR_RETURN(query.database, parse_text(value));
  } else if (key == "build" || key == "binary") {
    ASSIGN_OR_RETURN(query.binary, parse_name(value));
  } else if (key == "since" || key == "until") {
    ASSIGN_OR_RETURN((key == "since" ? query.selection.since : query.selection.until), parse_time(value, now));
  } else {
    return fail("there is no such file, and '{0}' is none of db, build, since, until and label.KEY (as label.{0})",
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
  for (const std::string& piece : pieces_of(text)) RETURN_IF_ERROR(apply(piece, query, labels, now));
  Selection& selection = query.selection;
  for (const auto& [key, value] : labels) selection.labels[key] = value;
  if (selection.since && selection.until && *selection.since >= *selection.until) {
    return fail("since must be before until; a day stands for its start, and 2h for two hours ago");
  }
  return query;
}

}  // namespace cfgprof
