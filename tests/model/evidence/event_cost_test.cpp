#include "model/evidence/event_cost.h"

#include <filesystem>
#include <map>
#include <set>

#include "base/files/file.h"
#include "base/text_fields.h"
#include "model/evidence/measure.h"
#include "support/check.h"
#include "support/paths.h"

namespace cfgprof::test {
namespace {

using CostByUnit = std::map<std::string, double>;

/// What a view must say. Time is its default case, and other events count as no time.
CostByUnit costs_in_code() {
  CostByUnit costs;
  for (int number = 0; number <= static_cast<int>(PeriodUnit::OtherEvents); ++number) {
    const auto unit = static_cast<PeriodUnit>(number);
    costs[std::string(name_of(unit))] = stands_for_time(unit) ? nanoseconds_per(unit) : 0;
  }
  return costs;
}

/// Pairs the unit names between `start` and `end` with the numbers there, in order. The last number is the default.
CostByUnit costs_in_sql(std::string_view sql, std::string_view start, std::string_view end) {
  REQUIRE(sql.find(start) != std::string_view::npos);
  sql.remove_prefix(sql.rfind(start) + start.size());
  std::vector<std::string> units;
  std::vector<double> numbers;
  for (const std::string_view word : split_fields(sql.substr(0, sql.find(end)), " \n[],'")) {
    if (period_unit_named(word)) units.emplace_back(word);
    if (std::isdigit(word.front()) != 0) numbers.push_back(std::stod(std::string(word)));
  }
  units.emplace_back(name_of(PeriodUnit::Time));
  REQUIRE(units.size() == numbers.size());
  CostByUnit costs;
  for (std::size_t i = 0; i < units.size(); ++i) costs[units[i]] = numbers[i];
  return costs;
}

TEST_CASE("the newest SQLite view converts events to time as the program does") {
  std::set<std::string> scripts;
  for (const auto& script : std::filesystem::directory_iterator(source_path("schema/sqlite"))) {
    if (script.path().filename().string().starts_with('0')) scripts.insert(script.path());
  }
  std::string migrations;
  for (const std::string& script : scripts) migrations += must(read_file(script));
  CHECK(costs_in_sql(migrations, "CASE s.unit", "END") == costs_in_code());
}

}  // namespace
}  // namespace cfgprof::test
