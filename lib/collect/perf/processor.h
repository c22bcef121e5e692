#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace cfgprof {

/// The performance monitoring unit of one kind of core, as sysfs lists it.
struct CorePmu {
  std::string name;
  std::uint32_t type = 0;
  std::vector<int> cpus;         // empty: all of them
  unsigned branch_depth = 0;     // zero if it offers no branch records
  std::set<std::string> events;  // those that the kernel knows by name
};

/// The facts about a machine's CPU that decide how it can be sampled.
struct Processor {
  enum class Vendor : std::uint8_t { Other, Intel, Amd };

  Vendor vendor = Vendor::Other;
  unsigned family = 0;
  unsigned model = 0;
  bool is_virtual = false;
  bool isolates_page_tables = false;  // against Meltdown: the kernel shares no TLB entry with a process
  std::vector<CorePmu> pmus;          // several on a hybrid CPU, and none in most virtual machines

  /// Zen 3's branch records, where it has any, are BRS, which has restrictions of its own.
  [[nodiscard]] bool is_zen3() const {
    return vendor == Vendor::Amd && family == 0x19 && (model < 0x10 || (model >= 0x20 && model < 0x60));
  }
};

}  // namespace cfgprof
