#include "storage/clickhouse/snapshot.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "storage/rows/row_encoding.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {

Result<Snapshot> Snapshot::take(std::unique_ptr<ClickHouseClient> client) {
  Snapshot snapshot(std::move(client));
  ASSIGN_OR_RETURN(snapshot.rows_, RowChooser::open(*snapshot.client_));
  RETURN_IF_ERROR(snapshot.read_builds());
  return snapshot;
}

Result<> Snapshot::read_builds() {
  std::map<std::size_t, Timestamp> last_seen;
  // Oldest first: when different code has the same build-id, the first keeps it and the rest are named by their hash.
  return client_->select(
      fmt::format(
          "SELECT module, identity, code_hash, path, build_id, kind, max(architecture), max(start_time) FROM {} "
          "GROUP BY module, identity, code_hash, path, build_id, kind "
          "ORDER BY intDiv(min(start_time), {}), module, path",
          client_->table("modules"), Nanoseconds(std::chrono::days(1)).count()),
      [&](ByteReader& in) {
        const auto key = in.read<std::uint64_t>("module");
        Module module{.identity = std::string(in.text("identity"))};
        const std::string code_hash(in.text("code_hash"));
        module.path = in.text("path");
        module.build_id = in.text("build_id");
        module.kind = module_kind_named(in.text("kind"));
        module.architecture = architecture_named(in.text("architecture"));
        const Timestamp seen = read_time(in);

        if (const auto named = by_identity_.find(module.identity); named != by_identity_.end()) {
          const std::string& known_hash = builds_[named->second].code_hash;
          if (!code_hash.empty() && !known_hash.empty() && known_hash != code_hash) {
            module.identity = identity_from_content(code_hash);
          }
        }
        const std::size_t index = by_identity_.try_emplace(module.identity, builds_.size()).first->second;
        FleetBuild& build = index < builds_.size() ? builds_[index] : builds_.emplace_back();
        if (by_key_.try_emplace(key, index).second) build.keys.push_back(key);
        if (build.code_hash.empty()) build.code_hash = code_hash;
        // Not every host has read the file.
        if (build.module.architecture == Architecture::Unknown) build.module.architecture = module.architecture;
        module.architecture = build.module.architecture;
        const auto place = std::ranges::lower_bound(build.paths, module.path);
        if (place == build.paths.end() || *place != module.path) build.paths.insert(place, module.path);
        if (Timestamp& last = last_seen.try_emplace(index, seen).first->second; seen >= last) {
          last = seen;
          build.module = std::move(module);
        }
      });
}

const FleetBuild* Snapshot::build_with_key(std::uint64_t key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : &builds_[found->second];
}

Result<const FleetBuild*> Snapshot::build_named(const std::string& identity) const {
  const auto found = by_identity_.find(identity);
  if (found == by_identity_.end()) return fail("{} holds no build {}", client_->name(), identity);
  return &builds_[found->second];
}

std::optional<Source> read_source(ByteReader& in) {
  const std::optional<SourceKind> kind = source_kind_named(in.text("source"));
  std::string event(in.text("event"));
  const std::optional<PeriodUnit> unit = period_unit_named(in.text("unit"));
  const bool mispredictions = in.read<std::uint8_t>("mispredictions") != 0;
  const bool covers_kernel = in.read<std::uint8_t>("covers_kernel") != 0;
  const auto weighting = in.read<std::uint8_t>("weighting");
  const bool has_stacks = in.read<std::uint8_t>("has_stacks") != 0;
  if (!kind || !unit) return std::nullopt;
  return Source{*kind, std::move(event), *unit, mispredictions, covers_kernel, weighting, has_stacks};
}

std::string is_of_source(const Source& source) {
  return fmt::format(
      "source = {} AND event = {} AND unit = {} AND mispredictions = {:d} AND covers_kernel = {:d} AND weighting = "
      "{:d} AND has_stacks = {:d}",
      sql_text(name_of(source.kind)), sql_text(source.event), sql_text(name_of(source.unit)),
      source.reports_mispredictions, source.covers_kernel, source.weighting, source.has_stacks);
}

std::string is_key_of(std::string_view column, const FleetBuild& build) {
  return fmt::format("{} IN ({})", column, fmt::join(build.keys, ","));
}

std::string is_in_regions_of(std::span<const FileRange> ranges) {
  std::set<std::uint16_t> regions;
  for (const FileRange range : ranges) {
    if (range.size() == 0) continue;
    if (raw(range.end) - 1 > UINT32_MAX) regions.insert(kFarRegion);
    // Those of version 1 repeat every 4 GiB.
    const std::uint64_t last = raw(range.start) + std::min<std::uint64_t>(range.size() - 1, UINT32_MAX);
    for (std::uint64_t number = raw(range.start) >> kRegionBits; number <= last >> kRegionBits; ++number) {
      regions.insert(region_of(FileOffset{number << kRegionBits}));
    }
  }
  return regions.empty() ? "region < 0" : fmt::format("region IN ({})", fmt::join(regions, ","));
}

}  // namespace cfgprof
