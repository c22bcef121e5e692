#include "storage/clickhouse/summed_evidence.h"

#include <fmt/format.h>

#include <cmath>

#include "base/parallel.h"
#include "storage/rows/row_encoding.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

// A plain row stays within one module and below 4 GiB. Nearly all rows are plain, and the server sums those several
// times faster, since their two offsets fit one 64-bit key.
constexpr std::string_view kIsPlain = "(module = other_module AND first_high = 0 AND second_high = 0)";

/// The rows that one query sums.
struct Part {
  const FleetRows* from = nullptr;
  Source source;
  RowKind kind = RowKind::Samples;
  bool is_plain = true;
};

/// A row of a query's result.
struct SummedRow {
  std::uint64_t module = 0;
  std::uint64_t other_module = 0;
  ServerRow values;
};

/// SQL conditions on the table `evidence`.
struct RowConditions {
  std::string starting;  // rows that start in the requested code
  std::string touching;  // those, and for a whole build the branches into it
};

RowConditions wanted_rows(const FleetBuild& build, const CodePart* only) {
  const std::string own = is_key_of("module", build);
  if (only == nullptr) {
    return {own, fmt::format("({} OR (kind = 'branches' AND {}))", own, is_key_of("other_module", build))};
  }
  const std::string starting = fmt::format("{} AND {}", own, is_in_regions_of(only->ranges));
  return {starting, starting};
}

Result<> add_parts(const Snapshot& snapshot, const FleetRows& from, const RowConditions& wanted, EvidenceDetail detail,
                   std::vector<Part>& parts) {
  return snapshot.client().select(
      fmt::format("SELECT {0}, toUInt8(kind) AS number, toUInt8{1} AS plain {2} AND {3} GROUP BY {0}, number, plain "
                  "ORDER BY number DESC, {0}, plain",  // the largest first
                  kSourceColumns, kIsPlain, from.sql_with_repeats(),
                  detail != EvidenceDetail::SamplesOnly ? wanted.touching : "kind = 'samples' AND " + wanted.starting),
      [&](ByteReader& in) {
        const std::optional<Source> source = read_source(in);
        const auto kind = row_kind_numbered(in.read<std::uint8_t>("kind"));
        const bool is_plain = in.read<std::uint8_t>("plain") != 0;
        if (source && kind && is_included(*kind, detail)) parts.push_back({&from, *source, *kind, is_plain});
      });
}

std::string query_for(const RowConditions& wanted, const Part& part) {
  const bool has_misses = part.kind == RowKind::Branches && part.source.reports_mispredictions;
  const std::string_view keys = part.is_plain ? "" : "module, other_module, fh, sh, ";
  const std::string highs = part.is_plain ? "" : fmt::format(", {}, {}", kEachFirstHigh, kEachSecondHigh);
  return fmt::format(
      "SELECT {0}bitOr(bitShiftLeft(toUInt64(f), 32), toUInt64(s)) AS place, sum(c), sum(t), sum(w), {1} {2} "
      "AND kind = '{3}' AND {4} AND {5}{6} AND {7} GROUP BY {0}place{8}",
      keys, has_misses ? "sum(m)" : "toUInt64(0)",
      part.from->sql(fmt::format("firsts AS f, seconds AS s, counts AS c, traces AS t, "
                                 "weights AS w{}{}",
                                 has_misses ? ", misses AS m" : "", highs)),
      name_of(part.kind), part.is_plain ? wanted.starting : wanted.touching, part.is_plain ? "" : "NOT ", kIsPlain,
      is_of_source(part.source), part.is_plain ? "" : " ORDER BY module, other_module");
}

SummedRow read_row(ByteReader& in, const FleetBuild& build, bool is_plain) {
  SummedRow row{.module = build.keys.front(), .other_module = build.keys.front()};
  std::uint64_t first_high = 0;
  std::uint64_t second_high = 0;
  if (!is_plain) {
    row.module = in.read<std::uint64_t>("module");
    row.other_module = in.read<std::uint64_t>("other_module");
    first_high = in.read<std::uint32_t>("first_high");
    second_high = in.read<std::uint32_t>("second_high");
  }
  const auto place = in.read<std::uint64_t>("place");
  const Tally tally{in.read<std::uint64_t>("count"), in.read<std::uint64_t>("traces"), in.read<double>("weight")};
  row.values = {FileOffset{first_high << 32 | place >> 32}, second_high << 32 | (place & UINT32_MAX),
                in.read<std::uint64_t>("mispredictions"), tally};
  if (!std::isfinite(tally.weight) || tally.weight < 0) in.reject("a weight is not a positive number");
  return row;
}

}  // namespace

Result<Evidence> sum_evidence(const Snapshot& snapshot, const Selection& selection, const FleetBuild& build,
                              EvidenceDetail detail, const CodePart* only) {
  const RowConditions wanted = wanted_rows(build, only);
  ASSIGN_OR_RETURN(const std::vector<FleetRows> selected, snapshot.rows().evidence_with_sums(selection));
  std::vector<Part> parts;
  for (const FleetRows& from : selected) RETURN_IF_ERROR(add_parts(snapshot, from, wanted, detail, parts));
  std::vector<std::vector<SummedRow>> rows(parts.size());
  std::vector<Result<>> outcomes(parts.size());
  // Send several queries at once, since an old server does FINAL on one thread.
  parallel_for(parts.size(), [&](std::size_t part) {
    outcomes[part] = snapshot.client().select(
        query_for(wanted, parts[part]),
        [&](ByteReader& in) {
          const SummedRow row = read_row(in, build, parts[part].is_plain);
          if (only == nullptr || only->holds(row.values.first)) rows[part].push_back(row);
        },
        ClickHouseClient::Rows::Wide);
  });

  Evidence evidence{.modules = {build.module}};
  std::map<const FleetBuild*, ModuleIndex> indices{{&build, module_index(0)}};
  const auto index = [&](const FleetBuild* each) {
    const auto [entry, is_new] = indices.try_emplace(each, module_index(indices.size()));
    if (is_new) evidence.modules.push_back(each->module);
    return entry->second;
  };
  std::map<Source, RowAccumulator> sums;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    RETURN_IF_ERROR(outcomes[part]);
    if (rows[part].empty()) continue;
    RowAccumulator& sum = sums[parts[part].source];
    for (const SummedRow& row : std::exchange(rows[part], {})) {
      const FleetBuild* from = snapshot.build_with_key(row.module);
      const FleetBuild* to = snapshot.build_with_key(row.other_module);
      if (from == nullptr || to == nullptr) continue;  // its day is being pruned
      const RowKind kind = parts[part].kind;
      add_flat_row(sum, {index(from), index(to), kind}, from_server_row(kind, row.values));
    }
  }
  for (auto& [source, sum] : sums) evidence.groups.push_back(sum.take(source, {}));
  return evidence;
}

}  // namespace cfgprof
