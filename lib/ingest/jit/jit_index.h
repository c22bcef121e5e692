#pragma once

#include <deque>
#include <span>
#include <vector>

#include "binary/jit/jit_file.h"

namespace cfgprof {

/// Asks which code was the last to be put at an address before some time.
struct JitQuery {
  RuntimeAddress address{};
  std::uint64_t time = UINT64_MAX;
};

/// The time of the earliest one.
std::uint64_t earliest_of(std::span<const JitQuery> queries);

/// Where the functions of one perf map or jitdump lay, and from when. It holds no names.
class JitIndex {
 public:
  void add(JitScan scan);
  void clear() { entries_ = std::deque<JitEntry>(); }
  [[nodiscard]] std::size_t size() const { return entries_.size(); }

  /// An entry or null for each query. They are valid until the index changes.
  [[nodiscard]] std::vector<const JitEntry*> find(std::span<const JitQuery> queries) const;

  /// Forgets the code that was replaced before that time.
  void forget_replaced(std::uint64_t before);
  /// Forgets the code that was replaced before the earliest query. If more than `max_entries` are left, it forgets the
  /// oldest too, last those that the queries ask for, and returns false.
  bool shrink(std::size_t max_entries, std::span<const JitQuery> queries);

 private:
  void follow_moves(JitScan& scan) const;

  std::deque<JitEntry> entries_;  // in no order
};

}  // namespace cfgprof
