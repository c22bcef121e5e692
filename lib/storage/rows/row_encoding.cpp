#include "storage/rows/row_encoding.h"

#include <algorithm>
#include <tuple>

namespace cfgprof {
namespace {

RowKind row_kind_of(TickRole role) { return std::ranges::find(kRowKinds, role, &RowKindInfo::tick_role)->kind; }

// A tick's `extra` is its stored flags, and below them its role. The stored flags are the CPU's plus one, or 0 for
// none.

std::uint64_t tick_extra(std::uint64_t stored_flags, TickRole role) {
  return stored_flags << FlatRowOrder::kRoleBits | static_cast<unsigned>(role);
}

std::uint64_t stored_flags_of(const FlatRow& row) { return row.extra >> FlatRowOrder::kRoleBits; }

TickRow decode_tick(ModuleIndex module, const FlatRow& row) {
  const auto role = static_cast<TickRole>(row.extra & ((1U << FlatRowOrder::kRoleBits) - 1));
  TickRow tick{.at = {module, row.first}, .role = role, .tally = row.tally};
  if (stored_flags_of(row) != 0) tick.flags = static_cast<std::uint16_t>(stored_flags_of(row) - 1);
  return tick;
}

/// Calls `use` with the list of an EvidenceGroup that holds this set's rows, and a function that decodes one.
template <typename Use>
void with_decoder(const RowSet& set, Use use) {
  if (set.kind == RowKind::Branches) {
    use(&EvidenceGroup::branches, [&](const FlatRow& row) {
      return BranchRow{{set.module, row.first}, {set.other_module, row.second}, row.tally, row.extra};
    });
  } else if (set.kind == RowKind::Ranges) {
    use(&EvidenceGroup::ranges,
        [&](const FlatRow& row) { return RangeRow{set.module, row.first, row.second, row.tally}; });
  } else {
    use(&EvidenceGroup::ticks, [&](const FlatRow& row) { return decode_tick(set.module, row); });
  }
}

}  // namespace

std::optional<RowKind> row_kind_named(std::string_view name) {
  const auto* const found = std::ranges::find(kRowKinds, name, &RowKindInfo::name);
  return found == kRowKinds.end() ? std::nullopt : std::optional(found->kind);
}

std::optional<RowKind> row_kind_numbered(std::uint8_t number) {
  return number == 0 || number > kRowKinds.size() ? std::nullopt : std::optional(RowKind{number});
}

void for_each_flat_row(const EvidenceGroup& group, const std::function<void(const RowSet&, const FlatRow&)>& visit) {
  for (const BranchRow& row : group.branches) {
    visit({row.from.module, row.to.module, RowKind::Branches},
          {row.from.offset, row.to.offset, row.mispredictions, row.tally});
  }
  for (const RangeRow& row : group.ranges) {
    visit({row.module, row.module, RowKind::Ranges}, {row.start, row.end, 0, row.tally});
  }
  for (const TickRow& row : group.ticks) {
    visit({row.at.module, row.at.module, row_kind_of(row.role)},
          {row.at.offset, row.at.offset, tick_extra(row.flags ? *row.flags + 1U : 0U, row.role), row.tally});
  }
}

void append_flat_rows(EvidenceGroup& group, const RowSet& set, std::span<const FlatRow> rows) {
  const auto old_ticks = std::ssize(group.ticks);
  with_decoder(set, [&](auto list, auto decode) {
    auto& all = group.*list;
    if (rows.size() > all.size()) all.reserve(all.size() + rows.size());
    std::ranges::transform(rows, std::back_inserter(all), decode);
  });
  // Several kinds share the list of ticks.
  std::ranges::inplace_merge(group.ticks, group.ticks.begin() + old_ticks, {},
                             [](const TickRow& tick) { return std::tie(tick.at, tick.role); });
}

void add_flat_row(RowAccumulator& sums, const RowSet& set, const FlatRow& row) {
  with_decoder(set, [&](auto /*list*/, auto decode) { sums.add(decode(row)); });
}

ServerRow to_server_row(RowKind kind, const FlatRow& row) {
  if (info_of(kind).tick_role) return {row.first, stored_flags_of(row), 0, row.tally};
  return {row.first, raw(row.second), row.extra, row.tally};
}

FlatRow from_server_row(RowKind kind, const ServerRow& row) {
  if (const auto role = info_of(kind).tick_role)
    return {row.first, row.first, tick_extra(row.second, *role), row.tally};
  return {row.first, FileOffset{row.second}, row.mispredictions, row.tally};
}

}  // namespace cfgprof
