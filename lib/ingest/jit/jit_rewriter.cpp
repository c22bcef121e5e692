#include "ingest/jit/jit_rewriter.h"

#include <algorithm>

#include "ingest/jit/row_locations.h"
#include "model/evidence/row_accumulator.h"

namespace cfgprof {
namespace {

struct AskedKey {
  std::size_t key = 0;
  JitUse use = JitUse::Time;
  std::uint64_t slice_start = 0;
};

/// The times for which each key's address is looked up.
enum AskedTime : std::uint8_t { kSliceStart, kSliceEnd, kLast, kAskedTimes };

std::size_t query_of(std::size_t asked, AskedTime time) { return (asked * kAskedTimes) + time; }

/// The code that each key belongs to, or null. `found` has what lay at its address at each AskedTime.
///
/// Code that was replaced during a slice has usually long been dead, so the new code gets the rows. But if the old code
/// was sampled in that slice too, its branches are mixed in, and would be false in the new.
std::vector<const JitEntry*> owners_of(std::span<const AskedKey> asked, std::span<const JitEntry* const> found) {
  std::vector<const JitEntry*> owners(asked.size());
  std::map<const JitEntry*, std::uint64_t> last_sampled;
  for (std::size_t place = 0; place < asked.size(); ++place) {
    owners[place] = found[query_of(place, kSliceEnd)];
    if (owners[place] == nullptr || asked[place].use != JitUse::Time) continue;
    std::uint64_t& time = last_sampled[owners[place]];
    time = std::max(time, asked[place].slice_start);
  }
  for (std::size_t place = 0; place < asked.size(); ++place) {
    const JitEntry* const before = found[query_of(place, kSliceStart)];
    if (asked[place].use == JitUse::Time || before == owners[place]) continue;
    const auto sampled = last_sampled.find(before);
    if (sampled != last_sampled.end() && sampled->second >= asked[place].slice_start) owners[place] = nullptr;
  }
  return owners;
}

}  // namespace

Module jit_module(std::string_view command, Architecture architecture) {
  const std::string path = fmt::format("[jit] {}", command);
  // A fleet may run one runtime on two architectures, and a module's code has only one.
  const bool is_known = architecture != Architecture::Unknown;
  return {.identity = identity_from_path(is_known ? fmt::format("{}:{}", name_of(architecture), path) : path),
          .path = path,
          .kind = ModuleKind::Jit,
          .architecture = architecture};
}

std::set<ModuleIndex> JitRewriter::placeholders_in(const EvidenceGroup& group) const {
  std::set<ModuleIndex> used;
  for_each_location(group, [&](CodeLocation at, JitUse /*use*/) {
    if (modules_.placeholders.contains(at.module)) used.insert(at.module);
  });
  return used;
}

bool JitRewriter::map_names_all(const EvidenceGroup& group, ModuleIndex placeholder) const {
  std::vector<JitQuery> queries;
  for_each_location(group, [&](CodeLocation at, JitUse /*use*/) {
    if (at.module == placeholder) queries.push_back({JitOffsets::address_of(at.offset)});
  });
  const std::vector<const JitEntry*> found = modules_.placeholders.at(placeholder).files->map.find(queries, lookup_);
  return std::ranges::find(found, nullptr) == found.end();
}

JitRewriter::PlacesByModule JitRewriter::keys_in(const EvidenceGroup& group) const {
  PlacesByModule all;
  for_each_location(group, [&](CodeLocation at, JitUse use) {
    if (modules_.placeholders.contains(at.module)) all[at.module].keys.emplace_back(at.offset, use);
  });
  for (auto& [module, places] : all) {
    std::ranges::sort(places.keys);
    places.keys.erase(std::ranges::unique(places.keys).begin(), places.keys.end());
    places.places.resize(places.keys.size());
  }
  return all;
}

void JitRewriter::rewrite(Batch& batch) {
  std::size_t dumps_left = 0;
  for (const EvidenceGroup& group : batch.evidence.groups) {
    for (const ModuleIndex module : placeholders_in(group))
      dumps_left += modules_.placeholders.at(module).files->dump.has_file() ? 1 : 0;
  }
  for (EvidenceGroup& group : batch.evidence.groups) {
    PlacesByModule all = keys_in(group);
    if (all.empty()) continue;
    for (auto& [module, places] : all) {
      const JitPlaceholder& placeholder = modules_.placeholders.at(module);
      if (placeholder.files->dump.has_file()) {
        // Each process gets a share of the room for code, so that all have that of their hottest functions.
        const std::size_t for_others = lookup_.code_bytes_left - (lookup_.code_bytes_left / dumps_left--);
        lookup_.code_bytes_left -= for_others;
        look_up(placeholder, placeholder.files->dump, places, batch.evidence);
        lookup_.code_bytes_left += for_others;
      }
      if (placeholder.files->map.has_file()) look_up(placeholder, placeholder.files->map, places, batch.evidence);
    }
    move_rows(group, all, batch.totals);
  }
}

std::vector<const JitEntry*> JitRewriter::owners_in(const JitPlaceholder& placeholder, JitNames& names,
                                                    const Places& places) {
  const bool is_dump = &names == &placeholder.files->dump;
  std::vector<AskedKey> asked;
  std::vector<JitQuery> queries;
  for (std::size_t key = 0; key < places.keys.size(); ++key) {
    const auto [offset, use] = places.keys[key];
    if (places.places[key].offset != FileOffset{} || (use == JitUse::Branches && !is_dump)) continue;
    const JitOffsets::Slice slice = placeholder.offsets.slice_of(offset, use);
    asked.push_back({key, use, slice.start});
    for (const std::uint64_t time : {slice.start, slice.end, JitQuery().time})
      queries.push_back({JitOffsets::address_of(offset), time});
  }
  // The map is asked first, and its answers are copied, since asking one file can free the other's index.
  std::vector<std::optional<JitEntry>> newer(queries.size());
  if (JitNames& map = placeholder.files->map; is_dump && map.modified() > names.modified()) {
    std::ranges::transform(map.find(queries, lookup_), newer.begin(), [](const JitEntry* entry) {
      return entry != nullptr ? std::optional(*entry) : std::nullopt;
    });
  }
  const std::vector<const JitEntry*> found = names.find(queries, lookup_);
  const std::vector<const JitEntry*> owners = owners_of(asked, found);

  std::vector<const JitEntry*> by_key(places.keys.size());
  for (std::size_t place = 0; place < asked.size(); ++place) {
    // If the map has other code there than the dump's last, the record of that is still in the runtime's buffer.
    const JitEntry* const last = found[query_of(place, kLast)];
    const std::optional<JitEntry>& in_map = newer[query_of(place, kLast)];
    const bool is_dead = last != nullptr && owners[place] == last && in_map &&
                         (in_map->start != last->start || in_map->size != last->size);
    if (!is_dead) by_key[asked[place].key] = owners[place];
  }
  return by_key;
}

void JitRewriter::look_up(const JitPlaceholder& placeholder, JitNames& names, Places& places, Evidence& evidence) {
  std::map<const JitEntry*, std::vector<std::size_t>> keys_by_entry;
  const std::vector<const JitEntry*> owners = owners_in(placeholder, names, places);
  for (std::size_t key = 0; key < owners.size(); ++key) {
    if (owners[key] != nullptr) keys_by_entry[owners[key]].push_back(key);
  }
  // The functions with the most rows come first, since the last may get no code.
  std::vector<const JitEntry*> order;
  order.reserve(keys_by_entry.size());
  for (const auto& [entry, keys] : keys_by_entry) order.push_back(entry);
  std::ranges::sort(order, std::greater(),
                    [&](const JitEntry* entry) { return std::pair(keys_by_entry[entry].size(), entry->position); });
  std::vector<JitEntry> entries;
  entries.reserve(order.size());
  for (const JitEntry* entry : order) entries.push_back(*entry);

  std::vector<NamedFunction> functions = names.read(entries, lookup_);
  for (std::size_t place = 0; place < order.size(); ++place) {
    NamedFunction& function = functions[place];
    if (function.name.empty()) continue;
    for (const std::size_t key : keys_by_entry[order[place]]) {
      // Without code, no view can use a place within a function, and telling them apart would multiply the stacks.
      const std::uint64_t distance =
          function.code ? JitOffsets::address_of(places.keys[key].first) - order[place]->start : 0;
      places.places[key] = {offset_in_slot(function.start, distance), function.code != nullptr};
    }
    places.module = module_for(placeholder.command);
    if (listed_.insert({places.module, function.start}).second) {
      evidence.functions[places.module].push_back(std::move(function));
    }
  }
  if (const auto listed = evidence.functions.find(places.module); listed != evidence.functions.end()) {
    std::ranges::sort(listed->second, {}, &NamedFunction::start);
  }
}

ModuleIndex JitRewriter::module_for(const std::string& command) {
  const auto [known, is_new] = by_command_.try_emplace(command);
  if (is_new) known->second = modules_.add(jit_module(command, lookup_.architecture));
  return known->second;
}

JitRewriter::Moved JitRewriter::moved(const PlacesByModule& places, CodeLocation at, JitUse use) const {
  // All placeholders are stored as the anonymous module, so one of them can take the rows that stay there.
  const ModuleIndex anonymous = places.begin()->first;
  const auto found = places.find(at.module);
  if (found == places.end()) return {{modules_.is_anonymous(at.module) ? anonymous : at.module, at.offset}};
  const Places& own = found->second;
  const Place place = own.places[std::ranges::lower_bound(own.keys, Key{at.offset, use}) - own.keys.begin()];
  return {{place.offset == FileOffset{} ? anonymous : own.module, place.offset}, place.has_code};
}

std::optional<CodeLocation> JitRewriter::moved_end(const PlacesByModule& places, CodeLocation at) const {
  if (const Moved end = moved(places, at, JitUse::Branches); end.has_code) return end.at;
  if (unnamed_branches_ == AnonymousBranches::Drop) return std::nullopt;
  return CodeLocation{places.begin()->first, FileOffset{raw(JitOffsets::address_of(at.offset))}};
}

void JitRewriter::move_rows(EvidenceGroup& group, const PlacesByModule& places, CollectionTotals& totals) const {
  RowAccumulator rows;
  for (TickRow tick : group.ticks) {
    const Moved to = moved(places, tick.at, use_of_tick(tick));
    tick.at = to.at;
    if (!to.has_code) tick.flags.reset();
    if (to.has_code || tick.role == TickRole::Sample) rows.add(tick);
  }
  rows.stacks().add(group.stacks, [&](CodeLocation at) { return moved(places, at, JitUse::Time).at; });
  for (const BranchRow& branch : group.branches) {
    const auto from = moved_end(places, branch.from);
    const auto to = moved_end(places, branch.to);
    if (from && to) rows.add(BranchRow{*from, *to, branch.tally, branch.mispredictions});
    if (!from || !to) totals.dropped_branches["anonymous-code"] += branch.tally.count;
  }
  for (const RangeRow& range : group.ranges) {
    const auto start = moved_end(places, {range.module, range.start});
    const auto end = moved_end(places, {range.module, range.end});
    if (!start || !end) continue;  // counted with its branch
    // Two functions that lie side by side have slots that do not.
    if (start->module == end->module && end->offset - start->offset == range.end - range.start) {
      rows.add(RangeRow{start->module, start->offset, end->offset, range.tally});
    } else {
      totals.dropped_branches["split-range"] += range.tally.count;
    }
  }
  group = rows.take(std::move(group.source), std::move(group.labels));
}

}  // namespace cfgprof
