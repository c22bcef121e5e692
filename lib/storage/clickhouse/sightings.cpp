#include "storage/clickhouse/sightings.h"

#include <fmt/format.h>

#include "base/parallel.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

struct SightingQuery {
  std::string from;
  std::optional<FleetRows> samples_in{};
};

Result<std::vector<Sighting>> answer_to(ClickHouseClient& client, const SightingQuery& query) {
  std::vector<Sighting> all;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT module, {0}, {1}, min(start_time), max(end_time) {2} GROUP BY module, {0}{3} ORDER BY {0}",
                  kSourceColumns,
                  query.samples_in ? "first_high != 0 AS is_far, sum(count), sum(weight)"
                                   : "toUInt8(0), toUInt64(0), toFloat64(0)",
                  query.from, query.samples_in ? ", is_far" : ""),
      [&](ByteReader& in) {
        all.push_back({in.read<std::uint64_t>("module"),
                       read_source(in),
                       in.read<std::uint8_t>("is_far") != 0,
                       in.read<std::uint64_t>("samples"),
                       in.read<double>("weight"),
                       {read_time(in), read_time(in)},
                       query.samples_in});
      }));
  return all;
}

}  // namespace

Result<std::vector<Sighting>> read_sightings(const Snapshot& snapshot, const Selection& selection) {
  ASSIGN_OR_RETURN(const std::vector<FleetRows> selected, snapshot.rows().evidence_with_sums(selection));
  // Only the sums need FINAL, which is slow, and they read only the rows of samples. A module that only called others
  // has no evidence of its own.
  std::vector<SightingQuery> queries;
  for (const FleetRows& rows : selected) {
    queries.push_back({rows.sql() + " AND kind = 'samples'", rows});
    queries.push_back({rows.sql_with_repeats() + " AND kind != 'samples'"});
  }
  queries.push_back({snapshot.rows().stacks_with_repeats(selection).sql_with_repeats("modules AS module")});
  std::vector<Sighting> all;
  RETURN_IF_ERROR(parallel_in_order(
      queries.size(), [&](std::size_t i) { return answer_to(snapshot.client(), queries[i]); },
      [&](std::size_t /*index*/, Result<std::vector<Sighting>> answer) {
        return answer.map([&](std::vector<Sighting>& more) { std::ranges::move(more, std::back_inserter(all)); });
      }));
  return all;
}

}  // namespace cfgprof
