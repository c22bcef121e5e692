#include "ingest/jit/jit_index.h"

#include <algorithm>
#include <map>
#include <numeric>

namespace cfgprof {
namespace {

/// Later entries have greater keys.
std::pair<std::uint64_t, std::uint32_t> load_order(const JitEntry& entry) { return {entry.time, entry.position}; }

std::vector<RuntimeAddress> sorted_addresses(std::span<const JitQuery> queries) {
  std::vector<RuntimeAddress> addresses;
  addresses.reserve(queries.size());
  for (const JitQuery& query : queries) addresses.push_back(query.address);
  std::ranges::sort(addresses);
  return addresses;
}

bool covers_any(const JitEntry& entry, const std::vector<RuntimeAddress>& sorted) {
  const auto first = std::ranges::lower_bound(sorted, entry.start);
  return first != sorted.end() && *first < entry.end();
}

/// The code at each address, as entries are laid over one another.
class CodeLayout {
 public:
  void lay(const JitEntry& entry) {
    const JitEntry* const after = at(entry.end());
    from_.erase(from_.lower_bound(entry.start), from_.upper_bound(entry.end()));
    from_[entry.start] = &entry;
    from_[entry.end()] = after;
  }

  [[nodiscard]] const JitEntry* at(RuntimeAddress address) const {
    const auto next = from_.upper_bound(address);
    return next == from_.begin() ? nullptr : std::prev(next)->second;
  }

 private:
  std::map<RuntimeAddress, const JitEntry*> from_;  // each holds up to the next
};

}  // namespace

std::uint64_t earliest_of(std::span<const JitQuery> queries) {
  return queries.empty() ? UINT64_MAX : std::ranges::min(queries, {}, &JitQuery::time).time;
}

void JitIndex::add(JitScan scan) {
  if (scan.was_rewritten) clear();
  if (!scan.moves.empty()) follow_moves(scan);
  for (const JitEntry& entry : scan.entries) {
    if (entry.start < entry.end()) entries_.push_back(entry);
  }
}

void JitIndex::follow_moves(JitScan& scan) const {
  std::map<RuntimeAddress, JitEntry> latest;  // at the addresses that code is moved from
  for (const JitMove& move : scan.moves) latest[move.from] = {};
  const auto note = [&](const JitEntry& entry) {
    const auto known = latest.find(entry.start);
    if (known != latest.end() && known->second.position <= entry.position) known->second = entry;
  };
  std::ranges::for_each(entries_, note);
  auto move = scan.moves.begin();
  for (std::size_t place = 0; place < scan.entries.size(); ++place) {
    JitEntry& entry = scan.entries[place];
    if (move != scan.moves.end() && move->entry == place) {
      const JitEntry& moved = latest[(move++)->from];
      entry.name_position = moved.name_position;
      entry.lines_position = moved.lines_position;
    }
    note(entry);
  }
}

std::vector<const JitEntry*> JitIndex::find(std::span<const JitQuery> queries) const {
  const std::vector<RuntimeAddress> addresses = sorted_addresses(queries);
  std::vector<const JitEntry*> candidates;
  for (const JitEntry& entry : entries_) {
    if (covers_any(entry, addresses)) candidates.push_back(&entry);
  }
  std::ranges::sort(candidates, {}, [](const JitEntry* entry) { return load_order(*entry); });
  std::vector<std::size_t> by_time(queries.size());
  std::iota(by_time.begin(), by_time.end(), 0);
  std::ranges::sort(by_time, {}, [&](std::size_t place) { return queries[place].time; });

  std::vector<const JitEntry*> found(queries.size());
  CodeLayout layout;
  auto next = candidates.begin();
  for (const std::size_t place : by_time) {
    for (; next != candidates.end() && (*next)->time < queries[place].time; ++next) layout.lay(**next);
    found[place] = layout.at(queries[place].address);
  }
  return found;
}

/// Code that other code overlaps has been freed. This works in place, since it runs when memory is short.
void JitIndex::forget_replaced(std::uint64_t before) {
  std::ranges::sort(entries_, {}, &JitEntry::start);
  JitEntry* kept = nullptr;
  for (JitEntry& entry : entries_) {
    if (entry.time >= before) continue;
    const bool overlaps = kept != nullptr && entry.start < kept->end();
    if (overlaps && load_order(entry) < load_order(*kept)) {
      entry.size = 0;
      continue;
    }
    if (overlaps) kept->size = 0;
    kept = &entry;
  }
  std::erase_if(entries_, [](const JitEntry& entry) { return entry.size == 0; });
}

bool JitIndex::shrink(std::size_t max_entries, std::span<const JitQuery> queries) {
  forget_replaced(earliest_of(queries));
  if (entries_.size() <= max_entries) return true;
  const std::vector<RuntimeAddress> addresses = sorted_addresses(queries);
  const auto unwanted =
      std::ranges::partition(entries_, [&](const JitEntry& entry) { return covers_any(entry, addresses); });
  std::ranges::sort(entries_.begin(), unwanted.begin(), std::greater(), load_order);
  std::ranges::sort(unwanted, std::greater(), load_order);
  entries_.resize(max_entries);
  return false;
}

}  // namespace cfgprof
