#include "serve/dashboard_site.h"

#include <algorithm>

#include "base/text_fields.h"
#include "output/json/documents.h"
#include "output/json/json_writer.h"
#include "output/shared/wording.h"
#include "query/diff/comparison.h"
#include "query/flame/flame_report.h"
#include "query/summary/ranking.h"
#include "serve/dashboard_json.h"
#include "web/dashboard/dashboard_page.h"
#include "web/diff/diff_html.h"
#include "web/flame/flame_json.h"

namespace cfgprof {
namespace {

constexpr std::size_t kDefaultFunctions = 25;
constexpr std::size_t kMaxFunctions = 1000;
constexpr std::size_t kChartedFunctions = 8;

Reply json_reply(Result<std::string> json) {
  if (json) return {.type = "application/json", .body = std::move(*json)};
  const auto write_error = [&](JsonWriter& out) { out.field("error", json.error().message); };
  return {status_of(json.error()), "application/json", versioned_json(write_error)};
}

Result<std::size_t> limit_in(const std::optional<std::string>& text) {
  if (!text) return kDefaultFunctions;
  const std::size_t limit = parse_number<std::size_t>(*text).value_or(0);
  if (limit >= 1 && limit <= kMaxFunctions) return limit;
  return bad_request(fmt::format("the limit '{}' is not a number from 1 to {}", *text, kMaxFunctions));
}

Result<std::string> overview(const RequestQuery& query, const QueryFields& fields) {
  ASSIGN_OR_RETURN(const Catalogue catalogue, query(fields).and_then(Catalogue::open));
  return overview_of(catalogue).map(overview_json);
}

Result<std::string> functions(const RequestQuery& query, QueryFields fields) {
  ASSIGN_OR_RETURN(const std::size_t limit, limit_in(remove_field(fields, "limit")));
  ASSIGN_OR_RETURN(const Catalogue catalogue, query(fields).and_then(Catalogue::open));
  if (catalogue.sampled_builds().empty()) return functions_json({}, {});
  ASSIGN_OR_RETURN(const Ranking ranking, rank_functions(catalogue, limit, [](auto...) {}));
  ASSIGN_OR_RETURN(const Trend trend, trend_of(catalogue, ranking, kChartedFunctions));
  return functions_json(ranking, trend);
}

/// Whether a selection can have only one of the two fields. Times are not such, since they narrow each other.
bool exclude_each_other(const QueryFields::value_type& a, const QueryFields::value_type& b) {
  const auto key_of = [](std::string_view label) { return label.substr(0, label.find('=')); };
  if (a.first != b.first) return false;
  return a.first == "build" || a.first == "event" || (a.first == "label" && key_of(a.second) == key_of(b.second));
}

/// One side of a comparison: the fields with the prefix `own`, and those with neither side's that they do not exclude.
Result<SideQuery> side_in(const RequestQuery& query, const QueryFields& fields, std::string_view own,
                          std::string_view other) {
  QueryFields chosen;
  QueryFields shared;
  std::vector<std::string> selectors;
  for (const auto& [name, value] : fields) {
    if (name.starts_with(other)) continue;
    if (!name.starts_with(own)) {
      shared.emplace(name, value);
      continue;
    }
    const std::string bare = name.substr(own.size());
    chosen.emplace(bare, value);
    selectors.push_back(fmt::format("{}{}{}", bare, bare == "label" ? '.' : '=', value));
  }
  std::erase_if(shared, [&](const auto& field) {
    return std::ranges::any_of(chosen, [&](const auto& each) { return exclude_each_other(field, each); });
  });
  chosen.merge(shared);
  if (selectors.empty()) return bad_request(fmt::format("a comparison needs {0}build, {0}label or {0}since", own));
  ASSIGN_OR_RETURN(Query narrowed, query(chosen));
  ASSIGN_OR_RETURN(const Catalogue catalogue, Catalogue::open(narrowed));
  const std::string name = joined(selectors, ",");
  if (catalogue.sampled_builds().empty()) return Failure(Error{"no samples match " + name, ENOENT});
  return SideQuery{name, std::move(narrowed)};
}

Result<Diff> comparison(const RequestQuery& query, const QueryFields& fields, DiffParts parts) {
  ASSIGN_OR_RETURN(const SideQuery before, side_in(query, fields, "before.", "after."));
  ASSIGN_OR_RETURN(const SideQuery after, side_in(query, fields, "after.", "before."));
  return compare(before, after, parts, [](auto...) {});
}

/// The diff and its flame graph in one reply, so that the sides are compared once.
std::string comparison_json(const Diff& diff) {
  return fmt::format(R"({{"diff":{},"flame":{}}})", diff_json(diff), diff.flame ? flame_json(*diff.flame) : "null");
}

Result<std::string> flame(const RequestQuery& query, const QueryFields& fields) {
  ASSIGN_OR_RETURN(const Catalogue catalogue, query(fields).and_then(Catalogue::open));
  ASSIGN_OR_RETURN(const CallTree tree, load_flame_tree(catalogue, [](auto...) {}));
  return tree.has_stacks ? flame_json(flame_of(tree)) : "null";
}

}  // namespace

Routes dashboard_routes(const RequestQuery& query) {
  using Fields = const QueryFields&;
  return {{"/dashboard", [](Fields) { return page_reply(dashboard_html()); }},
          {"/diff",
           [query](Fields fields) {
             return page_reply(comparison(query, selecting_fields(fields), DiffParts::WithFlame).and_then(diff_html));
           }},
          {"/flame", [query](Fields fields) { return json_reply(flame(query, fields)); }},
          {"/comparison",
           [query](Fields fields) {
             return json_reply(comparison(query, fields, DiffParts::WithFlame).map(comparison_json));
           }},
          {"/api/overview", [query](Fields fields) { return json_reply(overview(query, fields)); }},
          {"/api/functions", [query](Fields fields) { return json_reply(functions(query, fields)); }},
          {"/api/diff", [query](Fields fields) {
             return json_reply(comparison(query, fields, DiffParts::WithoutFlame).map(diff_json));
           }}};
}

}  // namespace cfgprof
