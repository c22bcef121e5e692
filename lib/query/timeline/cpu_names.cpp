#include <algorithm>
#include <array>

#include "query/timeline/timeline.h"

namespace cfgprof {
namespace {

using LlvmName = std::optional<std::string_view>;

/// The models of Intel's family 6 that share a core. Unused places hold 0.
struct IntelCore {
  std::string_view llvm_name;
  std::array<unsigned, 7> models;
};

// Small Atom cores are left out: their models lack AVX, so the generic CPU simulates more programs.
constexpr auto kIntelCores = std::to_array<IntelCore>({
    {"sandybridge", {0x2a, 0x2d}},
    {"ivybridge", {0x3a, 0x3e}},
    {"haswell", {0x3c, 0x3f, 0x45, 0x46}},
    {"broadwell", {0x3d, 0x47, 0x4f, 0x56}},
    {"skylake", {0x4e, 0x5e, 0x8e, 0x9e, 0xa5, 0xa6}},
    {"icelake-client", {0x7d, 0x7e}},
    {"icelake-server", {0x6a, 0x6c}},
    {"tigerlake", {0x8c, 0x8d}},
    {"rocketlake", {0xa7}},
    {"alderlake", {0x97, 0x9a, 0xb7, 0xba, 0xbf, 0xaa, 0xac}},  // also Raptor Lake and Meteor Lake
    {"arrowlake", {0xb5, 0xc5}},
    {"arrowlake-s", {0xc6, 0xbd}},  // also Lunar Lake
    {"sapphirerapids", {0x8f}},
    {"emeraldrapids", {0xcf}},
    {"graniterapids", {0xad, 0xae}},
    {"sierraforest", {0xaf}},
});

LlvmName intel_family_6_name(unsigned model, unsigned stepping) {
  // Three generations of Xeon share this model.
  if (model == 0x55 && stepping >= 10) return "cooperlake";
  if (model == 0x55) return stepping >= 5 ? "cascadelake" : "skylake-avx512";
  for (const IntelCore& core : kIntelCores) {
    if (model != 0 && std::ranges::count(core.models, model) != 0) return core.llvm_name;
  }
  return std::nullopt;
}

LlvmName amd_name(unsigned family, unsigned model) {
  const auto model_in = [&](unsigned first, unsigned last) { return first <= model && model <= last; };
  if (family == 0x17) return model < 0x30 ? "znver1" : "znver2";
  if (family == 0x19) return model_in(0x10, 0x1f) || model_in(0x60, 0x7f) || model_in(0xa0, 0xaf) ? "znver4" : "znver3";
  if (family == 0x1a) return "znver5";
  return std::nullopt;
}

/// LLVM's name for the CPU with this `CpuModel::id`. Absent if LLVM 19 has no model of it.
LlvmName llvm_name_of_cpu(std::string_view cpu_id) {
  const auto [vendor, family, model, stepping] = parse_cpu_id(cpu_id);
  if (vendor == "GenuineIntel" && family == 6) return intel_family_6_name(model, stepping);
  return vendor == "AuthenticAMD" ? amd_name(family, model) : arm_core_of(cpu_id);
}

}  // namespace

SimulatedCpu cpu_to_simulate(const std::optional<std::string>& chosen, const CpuModel& recorded) {
  const std::string& shown = recorded.name.empty() ? recorded.id : recorded.name;
  if (chosen) return {*chosen, CpuOrigin::Chosen, shown};
  if (const auto name = llvm_name_of_cpu(recorded.id)) return {std::string(*name), CpuOrigin::Recorded, shown};
  // llvm-mca can detect this machine's CPU, even one that is too new for our table or was stored without an id.
  const CpuModel host = host_cpu_model();
  if (!recorded.name.empty() && recorded.name == host.name && (recorded.id.empty() || recorded.id == host.id)) {
    return {"native", CpuOrigin::Host, shown};
  }
  return {"", CpuOrigin::Generic, shown};
}

}  // namespace cfgprof
