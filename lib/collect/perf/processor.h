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
  unsigned branch_depth = 0;     // zero if it claims no branch records
  std::set<std::string> events;  // those that the kernel knows by name
};

/// What decides how a machine can be sampled.
struct Processor {
  enum class Vendor : std::uint8_t { Other, Intel, Amd };

  Vendor vendor = Vendor::Other;
  unsigned family = 0;
  unsigned model = 0;
  bool is_virtual = false;
  bool isolates_page_tables = false;  // against Meltdown: the kernel shares no TLB entry with a process
  std::vector<CorePmu> pmus;          // several on a hybrid part, and none in most virtual machines

  /// Its branch records, if it has any, are BRS.
  [[nodiscard]] bool is_zen3() const {
    return vendor == Vendor::Amd && family == 0x19 && (model < 0x10 || (model >= 0x20 && model < 0x60));
  }
};

}  // namespace cfgprof
