#include "query/summary/raw_branches.h"

#include <algorithm>

#include "base/log.h"
#include "query/catalogue/build_code.h"

namespace cfgprof {
namespace {

std::vector<BranchRow> branches_within(const Evidence& evidence) {
  std::vector<BranchRow> rows;
  for (const EvidenceGroup& group : evidence.groups) {
    std::ranges::copy_if(group.branches, std::back_inserter(rows),
                         [](const BranchRow& row) { return row.from.module == row.to.module; });
  }
  return rows;
}

/// The module's name in the table. It includes the build-id if two builds share a path, so that their counts stay
/// apart.
std::string name_among(std::span<const StoredBuild> builds, const Module& module) {
  if (module.kind == ModuleKind::Anonymous) return "//anon";  // perf's name for it
  const bool is_shared = std::ranges::any_of(builds, [&](const StoredBuild& build) {
    const Module& other = build.summary.module;
    return other.path == module.path && other.identity != module.identity && !other.is_provisional();
  });
  return is_shared && !module.is_provisional() ? module.path + '@' + id_of(module) : module.path;
}

Result<> add_build(const Catalogue& catalogue, const StoredBuild& build, RawBranches& all) {
  ASSIGN_OR_RETURN(const Evidence evidence, catalogue.evidence(build, EvidenceDetail::WithoutTraceEnds));
  const std::vector<BranchRow> rows = branches_within(evidence);
  if (rows.empty()) return {};

  const Module& module = build.summary.module;
  std::optional<ElfImage> image;
  if (module.kind == ModuleKind::File) {
    Result<ElfImage> found = open_image(catalogue, build);
    if (!found && build.summary.code_stored) return Failure(found.error());
    if (found) image = std::move(*found);
  }
  const auto address_of = [&](FileOffset offset) -> std::optional<std::uint64_t> {
    if (!image) return raw(offset);
    const std::optional<ElfAddress> address = to_elf_address(image->segments(), offset);
    return address ? std::optional(raw(*address)) : std::nullopt;
  };

  RawBranchCounts& counts = all[name_among(catalogue.sampled_builds(), module)];
  std::uint64_t outside = 0;
  for (const BranchRow& row : rows) {
    const auto from = address_of(row.from.offset);
    const auto to = address_of(row.to.offset);
    std::uint64_t& count = from && to ? counts[{*from, *to}] : outside;
    count = saturating_add(count, row.tally.count);
  }
  if (outside > 0) {
    log_warning("{} branches lie outside the code of {}, and are left out; is the file another build?", outside,
                module.path);
  }
  return {};
}

}  // namespace

Result<RawBranches> raw_branches(const Catalogue& catalogue) {
  const Query& query = catalogue.query();
  if (query.binary || !query.selection.takes_all()) RETURN_IF_ERROR(catalogue.require_samples());
  RawBranches all;
  for (const StoredBuild& build : catalogue.sampled_builds()) RETURN_IF_ERROR(add_build(catalogue, build, all));
  if (all.empty()) log_warning("there are no taken branches to export; plain samples, such as the timer's, hold none");
  return all;
}

}  // namespace cfgprof
