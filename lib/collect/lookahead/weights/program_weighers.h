#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <string>
#include <utility>

#include "collect/lookahead/weights/trace_weigher.h"

namespace cfgprof {

/// Keeps a weigher for each process. What one learns takes many ticks, which a short process does not get. So until a
/// process has had enough, it shares a weigher with the others of its name.
class ProgramWeighers {
 public:
  TraceWeight weigh(pid_t pid, const std::string& command, const TraceFacts& facts);

 private:
  using Key = std::pair<pid_t, std::string>;  // the pid is zero for a shared weigher
  struct Entry {
    TraceWeigher weigher;
    std::uint64_t ticks = 0;
    std::uint64_t last_use = 0;
  };

  Entry& use(const Key& key);

  std::map<Key, Entry> weighers_;
  std::uint64_t uses_ = 0;
};

}  // namespace cfgprof
