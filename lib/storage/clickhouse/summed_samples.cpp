#include "storage/clickhouse/summed_samples.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/parallel.h"
#include "model/code/named_function.h"

namespace cfgprof {
namespace {

/// The server sums by a single number several times faster than by the whole key of a row.
std::string query_for(const FleetBuild& build, const Sighting& seen, const FleetRows& rows, const Source& source) {
  const std::string conditions = fmt::format("kind = 'samples' AND module = {0} AND other_module = {0} AND {1}",
                                             seen.module, is_of_source(source));
  constexpr std::string_view kArrays = "firsts AS f, counts AS c, weights AS w";
  if (!seen.is_far) {
    return fmt::format("SELECT f, sum(c), sum(w) {} AND {} AND first_high = 0 GROUP BY f", rows.sql(kArrays),
                       conditions);
  }
  const bool has_slots = build.module.kind == ModuleKind::Kernel || build.module.kind == ModuleKind::Jit;
  return fmt::format(
      "WITH bitOr(bitShiftLeft(toUInt64(fh), 32), toUInt64(f)) AS place SELECT min(place), max(place), sum(c), sum(w) "
      "{} AND {} AND first_high != 0 GROUP BY intDiv(place, {})",
      rows.sql(fmt::format("{}, {}", kArrays, kEachFirstHigh)), conditions, has_slots ? kFunctionSlotBytes : 1);
}

Result<EvidenceGroup> samples_of(ClickHouseClient& client, const FleetBuild& build, const Sighting& seen) {
  if (!seen.source || !seen.samples_in) return EvidenceGroup{};
  EvidenceGroup group{.source = *seen.source};
  RETURN_IF_ERROR(client.select(
      query_for(build, seen, *seen.samples_in, *seen.source),
      [&](ByteReader& in) {
        const FileOffset first{seen.is_far ? in.read<std::uint64_t>("offset") : in.read<std::uint32_t>("offset")};
        const FileOffset last = seen.is_far ? FileOffset{in.read<std::uint64_t>("offset")} : first;
        const Tally tally{.count = in.read<std::uint64_t>("count"), .weight = in.read<double>("weight")};
        if (!std::isfinite(tally.weight) || tally.weight < 0) in.reject("a weight is not a positive number");
        group.ranges.push_back({module_index(0), first, last, tally});
      },
      ClickHouseClient::Rows::Wide));
  std::ranges::sort(group.ranges, {}, &RangeRow::start);
  return group;
}

}  // namespace

Result<Evidence> sum_samples(ClickHouseClient& client, const FleetBuild& build, std::span<const Sighting> sightings) {
  std::vector<const Sighting*> own;
  for (const Sighting& each : sightings) {
    if (each.samples_in && std::ranges::count(build.keys, each.module) != 0) own.push_back(&each);
  }
  Evidence evidence{.modules = {build.module}};
  RETURN_IF_ERROR(parallel_in_order(
      own.size(), [&](std::size_t i) { return samples_of(client, build, *own[i]); },
      [&](std::size_t /*index*/, Result<EvidenceGroup> group) {
        return group.map([&](EvidenceGroup& each) {
          if (!each.ranges.empty()) evidence.groups.push_back(std::move(each));
        });
      }));
  return evidence;
}

}  // namespace cfgprof
