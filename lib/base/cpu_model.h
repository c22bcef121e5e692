#pragma once

#include <map>
#include <optional>
#include <string>

namespace cfgprof {

/// Which CPU a machine has. A field is empty if it is unknown.
struct CpuModel {
  std::string name;  // the marketing name, for people to read
  /// As perf records it. On x86 the vendor, family, model and stepping: "GenuineIntel,6,85,4". On Arm the register that
  /// holds the maker and the part: "0x00000000410fd0c0".
  std::string id;

  friend bool operator==(const CpuModel&, const CpuModel&) = default;
};

/// The parts of an x86 CPU's id. A missing number is 0.
struct CpuId {
  std::string_view vendor;
  unsigned family = 0;
  unsigned model = 0;
  unsigned stepping = 0;
};
CpuId parse_cpu_id(std::string_view id);

/// The core of the Arm CPU with this id, as compilers name it. Absent for an unknown one.
std::optional<std::string_view> arm_core_of(std::string_view id);

/// The fields of the first CPU in a file like /proc/cpuinfo, by name. Empty if the file cannot be read.
std::map<std::string, std::string> read_cpuinfo(const std::string& path);

/// The CPU of this machine.
CpuModel host_cpu_model();

}  // namespace cfgprof
