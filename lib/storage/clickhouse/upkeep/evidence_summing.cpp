#include "storage/clickhouse/upkeep/evidence_summing.h"

#include <fmt/format.h>

#include <optional>
#include <vector>

namespace cfgprof {
namespace {

/// The server takes about 100 bytes for each different one.
constexpr std::uint64_t kMaxElementsPerSlice = 8'000'000;

/// Consecutive regions of one kind, in the order of the table's key.
struct Slice {
  struct Place {
    std::uint64_t module = 0;
    std::uint16_t region = 0;
  };

  std::string kind;
  Place first;
  Place last;
  std::uint64_t elements = 0;

  [[nodiscard]] std::string condition() const {
    return fmt::format(
        " AND kind = {0} AND (module > {1} OR (module = {1} AND region >= {2})) "
        "AND (module < {3} OR (module = {3} AND region <= {4}))",
        sql_text(kind), first.module, first.region, last.module, last.region);
  }
};

Result<std::vector<Slice>> slices_of(ClickHouseClient& client, const FleetRows& from) {
  std::vector<Slice> slices;
  RETURN_IF_ERROR(client.select(
      fmt::format("SELECT toString(kind) AS name, module, region, sum(length(misses)) {} "
                  "GROUP BY name, module, region ORDER BY name, module, region",
                  from.sql_with_repeats()),
      [&](ByteReader& in) {
        const std::string kind(in.text("kind"));
        const Slice::Place place{in.read<std::uint64_t>("module"), in.read<std::uint16_t>("region")};
        const auto elements = in.read<std::uint64_t>("elements");
        if (slices.empty() || slices.back().kind != kind || slices.back().elements + elements > kMaxElementsPerSlice)
          slices.push_back({kind, place});
        slices.back().last = place;
        slices.back().elements += elements;
      },
      ClickHouseClient::Rows::Wide));
  return slices;
}

/// The elements are summed by a number that stands for their new row, which is several times quicker than by all its
/// columns. A sum that exceeds 32 bits is spread over repeats of its element.
std::string summed_arrays(const FleetRows& from, const std::string& row) {
  const auto share = [](std::string_view sum) {
    return fmt::format("groupArray(toUInt32(least({0} - least({0}, repeat * {1}), {1})))", sum, UINT32_MAX);
  };
  return fmt::format(
      "SELECT row, sum(if(repeat = 0, all_counts, 0)) AS new_count, sum(if(repeat = 0, all_weight, 0)) AS new_weight, "
      "groupArray(toUInt32(bitShiftRight(place, 32))) AS new_firsts, groupArray(toUInt32(place)) AS new_seconds, "
      "groupArray(fh) AS all_first_highs, groupArray(sh) AS all_second_highs, {} AS new_counts, {} AS new_traces, {} "
      "AS new_misses, "
      "groupArray(toFloat32(if(repeat = 0, least(all_weight, 3e38), 0))) AS new_weights "
      "FROM (SELECT {} AS row, bitOr(bitShiftLeft(toUInt64(f), 32), toUInt64(s)) AS place, fh, sh, sum(c) AS "
      "all_counts, "
      "sum(t) AS all_traces, sum(m) AS all_misses, sum(w) AS all_weight {} GROUP BY row, place, fh, sh ORDER BY fh, "
      "place) "
      "ARRAY JOIN range(intDiv(greatest(all_counts, greatest(all_traces, all_misses)), {}) + 1) AS repeat GROUP BY row",
      share("all_counts"), share("all_traces"), share("all_misses"), row,
      from.sql(fmt::format("firsts AS f, seconds AS s, counts AS c, traces AS t, misses AS m, weights AS w, {}, {}",
                           kEachFirstHigh, kEachSecondHigh)),
      UINT32_MAX);
}

std::string insert_of(const ClickHouseClient& client, const FleetRows& from, const SummingRule& rule) {
  std::vector<std::pair<std::string, std::string>> shared{{"run", rule.run},
                                                          {"start_time", rule.start_time},
                                                          {"end_time", rule.end_time},
                                                          {"series", fmt::format("any({})", rule.series)},
                                                          {"label_keys", fmt::format("any({})", rule.label_keys)},
                                                          {"label_values", fmt::format("any({})", rule.label_values)}};
  for (const char* column : {"kind", "module", "other_module", "region", "first_high", "second_high", "source", "event",
                             "unit", "mispredictions", "covers_kernel", "weighting", "has_stacks"}) {
    shared.emplace_back(column, fmt::format("any({})", column));
  }
  std::string columns;
  std::string values;
  std::string definitions;
  for (const auto& [column, aggregate] : shared) {
    columns += column + ", ";
    values += fmt::format("new_{}, ", column);
    definitions += fmt::format("{} AS new_{}, ", aggregate, column);
  }
  const std::string row =
      fmt::format("cityHash64({}, module, other_module, region, first_high, second_high)", rule.series);
  return fmt::format(
      "INSERT INTO {0} ({1}sequence, last_sequence, piece, count, weight, firsts, seconds, counts, traces, misses, "
      "weights, first_highs, second_highs) SELECT {2}toUInt64({3}) AS new_sequence, toUInt64(0) AS new_version, "
      "toUInt32(rowNumberInAllBlocks()), "
      "new_count, new_weight, new_firsts, new_seconds, new_counts, new_traces, new_misses, new_weights, "
      "arrayResize(all_first_highs, length(new_firsts) * has_highs), arrayResize(all_second_highs, length(new_firsts) "
      "* has_highs) "

      "FROM ({4}) AS arrays ANY INNER JOIN (SELECT {5}max(notEmpty(first_highs)) AS has_highs, {6} AS row {7} GROUP BY "
      "row) AS shared USING row",
      client.table(rule.table), columns, values, rule.id, summed_arrays(from, row), definitions, row,
      from.sql_with_repeats());
}

}  // namespace

Result<> insert_summed_evidence(ClickHouseClient& client, const FleetRows& from, const SummingRule& rule) {
  ASSIGN_OR_RETURN(const std::vector<Slice> slices, slices_of(client, from));
  for (const Slice& slice : slices) {
    // One region can be too much alone, if many hosts run it.
    const std::uint64_t shares = 1 + (slice.elements / (kMaxElementsPerSlice + 1));
    for (std::uint64_t share = 0; share < shares; ++share) {
      FleetRows part = from;
      part.conditions += slice.condition();
      if (shares > 1) part.conditions += fmt::format(" AND {} % {} = {}", rule.series, shares, share);
      RETURN_IF_ERROR(client.execute_insert(insert_of(client, part, rule)));
    }
  }
  return {};
}

Result<std::uint64_t> total_count_of(ClickHouseClient& client, const FleetRows& rows) {
  std::uint64_t total = 0;
  RETURN_IF_ERROR(client.select("SELECT sum(count)" + rows.sql(),
                                [&](ByteReader& in) { total = in.read<std::uint64_t>("count"); }));
  return total;
}

}  // namespace cfgprof
