#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "collect/process/process_table.h"

namespace cfgprof {

/// Passes a recording's records to a process table, but delays the exits. An exiting thread is still sampled after its
/// exit is recorded, and its branch stack then holds the last of its own code.
class LateExits {
 public:
  static constexpr std::size_t kMaxHeld = 1024;

  explicit LateExits(ProcessTable& processes) : processes_(processes) {}

  void apply(const Record& record);

 private:
  void release(pid_t tid);

  ProcessTable& processes_;
  std::map<std::uint64_t, ExitRecord> held_;  // oldest first
  std::unordered_map<pid_t, std::uint64_t> position_by_thread_;
  std::uint64_t exits_ = 0;
};

}  // namespace cfgprof
