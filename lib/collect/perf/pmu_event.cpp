#include "collect/perf/pmu_event.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <optional>

#include "collect/perf/attr.h"
#include "collect/perf/refusal.h"

namespace cfgprof {
namespace {

constexpr const char* kIntelTaken = "BR_INST_RETIRED:NEAR_TAKEN";
constexpr const char* kOldAtomTaken = "BR_INST_RETIRED:ALL_TAKEN_BRANCHES";
constexpr const char* kAmdTaken = "RETIRED_TAKEN_BRANCH_INSTRUCTIONS";
constexpr const char* kArmTaken = "pc_write_retired";

constexpr std::uint64_t kOlderIntelTakenCode = 0x20c4;
constexpr std::uint64_t kZenTakenCode = 0xc4;
constexpr unsigned kFirstZenFamily = 0x17;
constexpr std::uint64_t kArmTakenCode = 0x0c;
constexpr std::uint64_t kArmBranchesCode = 0x21;
constexpr std::uint64_t kArmInstructionsCode = 0x08;
constexpr std::uint64_t kArmCyclesCode = 0x11;

/// Taken-branch codes for the models of Intel's family 6 that libpfm4 4.13 does not know.
struct IntelModels {
  std::array<unsigned, 5> models;
  std::uint64_t main_core;
  std::uint64_t efficient_core;  // used for the E-cores of a hybrid CPU
};
constexpr std::array<IntelModels, 6> kNewerIntel{{
    {{0x97, 0x9a, 0xb7, 0xba, 0xbf}, 0x20c4, 0xc0c4},  // Alder Lake, Raptor Lake
    {{0xaa, 0xac, 0xb5}, 0x20c4, 0xc0c4},              // Meteor Lake
    {{0xbd, 0xc5, 0xc6}, 0x20c4, 0xc0c4},              // Lunar Lake, Arrow Lake
    {{0xcf, 0xad, 0xae, 0xd7}, 0x20c4, 0x20c4},        // Emerald Rapids, Granite Rapids, Bartlett Lake
    {{0xbe, 0xaf, 0xb6}, 0xc0c4, 0xc0c4},              // Alder Lake-N, Sierra Forest, Grand Ridge
    {{0xcc, 0xd5, 0xe5, 0xdd}, 0xfbc4, 0xfbc4},        // Panther Lake, Clearwater Forest
}};

struct NamedCode {
  std::string name;
  EventCode code;
};

NamedCode raw_event(const char* name, std::uint64_t config) { return {name, {PERF_TYPE_RAW, config}}; }

std::optional<NamedCode> intel_taken_branches(const Processor& processor, const CorePmu& pmu) {
  for (const IntelModels& row : kNewerIntel) {
    if (processor.family != 6 || processor.model == 0 || std::ranges::count(row.models, processor.model) == 0) continue;
    return raw_event(kIntelTaken, pmu.name == "cpu" || pmu.name == "cpu_core" ? row.main_core : row.efficient_core);
  }
  // libpfm4 would answer for one kind of core only.
  if (processor.pmus.size() > 1) return std::nullopt;
  for (const char* name : {kIntelTaken, kOldAtomTaken}) {
    if (const Result<EventCode> code = encode_event(name)) return NamedCode{name, *code};
  }
  return std::nullopt;
}

std::optional<NamedCode> taken_branches(const Processor& processor, const CorePmu& pmu) {
  if (processor.vendor == Processor::Vendor::Intel) return intel_taken_branches(processor, pmu);
  if (processor.vendor == Processor::Vendor::Amd) {
    if (const Result<EventCode> code = encode_event(kAmdTaken)) return NamedCode{kAmdTaken, *code};
    if (processor.family >= kFirstZenFamily) return raw_event(kAmdTaken, kZenTakenCode);
  }
  // The event is optional on Arm, and the kernel lists it only where the core has it.
  if (pmu.events.contains(kArmTaken)) return raw_event(kArmTaken, kArmTakenCode);
  return std::nullopt;
}

bool is_generic(const EventCode& code) { return code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE; }

/// Sets the PMU in an event's code, as is needed where a PMU serves only some CPUs. Arm's PMUs are the exception for
/// generic events: the kernel picks them by CPU, and before Linux 6.6 refuses an event that names one.
EventCode with_pmu(const Processor& processor, const CorePmu& pmu, EventCode code) {
  if (!is_generic(code)) {
    code.type = pmu.type;
  } else if (processor.vendor == Processor::Vendor::Intel) {
    code.config |= std::uint64_t{pmu.type} << PERF_PMU_TYPE_SHIFT;
  }
  return code;
}

/// Makes an event from `codes`, which has one code for each PMU.
PmuEvent with_code_per_pmu(const Processor& processor, Source source, const std::vector<EventCode>& codes) {
  source.reports_mispredictions = source.kind == SourceKind::Hardware && !processor.is_zen3();
  PmuEvent event{.source = std::move(source), .code = codes.front()};
  for (std::size_t index = 0; index < codes.size(); ++index) {
    const CorePmu& pmu = processor.pmus[index];
    for (const int cpu : pmu.cpus) event.code_by_cpu[cpu] = with_pmu(processor, pmu, codes[index]);
  }
  return event;
}

PmuEvent same_everywhere(const Processor& processor, Source source, EventCode code) {
  return with_code_per_pmu(processor, std::move(source), std::vector(processor.pmus.size(), code));
}

std::optional<PmuEvent> taken_branch_event(const Processor& processor, SourceKind kind) {
  Source source{.kind = kind, .unit = PeriodUnit::TakenBranches};
  std::vector<EventCode> codes;
  for (const CorePmu& pmu : processor.pmus) {
    const std::optional<NamedCode> taken = taken_branches(processor, pmu);
    if (!taken) return std::nullopt;
    source.event = taken->name;
    codes.push_back(taken->code);
  }
  return with_code_per_pmu(processor, std::move(source), codes);
}

bool is_arm(const Processor& processor) { return processor.pmus.front().name.starts_with("arm"); }

/// What Linux calls `branches` on Arm is, by its version and the core, all branches, the taken ones, or nothing.
PmuEvent default_counter(const Processor& processor) {
  constexpr SourceKind kKind = SourceKind::Counter;
  if (!is_arm(processor)) {
    return same_everywhere(processor, {kKind, "branches", PeriodUnit::Branches},
                           {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS});
  }
  if (std::ranges::all_of(processor.pmus, [](const CorePmu& pmu) { return pmu.events.contains("br_retired"); })) {
    return same_everywhere(processor, {kKind, "br_retired", PeriodUnit::Branches}, {PERF_TYPE_RAW, kArmBranchesCode});
  }
  return same_everywhere(processor, {kKind, "instructions", PeriodUnit::Instructions},
                         {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS});
}

PeriodUnit unit_of(const Processor& processor, const EventCode& code) {
  if (is_arm(processor) && !is_generic(code)) return unit_of_arm_code(code.config).value_or(PeriodUnit::OtherEvents);
  if (code == EventCode{PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}) return PeriodUnit::Cycles;
  if (code == EventCode{PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}) return PeriodUnit::Instructions;
  if (code == EventCode{PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS})
    return is_arm(processor) ? PeriodUnit::OtherEvents : PeriodUnit::Branches;
  const bool counts_taken = std::ranges::all_of(processor.pmus, [&](const CorePmu& pmu) {
    const std::optional<NamedCode> taken = taken_branches(processor, pmu);
    return taken && taken->code == code;
  });
  return counts_taken ? PeriodUnit::TakenBranches : PeriodUnit::OtherEvents;
}

/// perf writes a dot where libpfm4 writes a colon, and both ignore case.
bool same_name(std::string_view one, std::string_view other) {
  const auto plain = [](unsigned char letter) { return letter == '.' ? ':' : std::tolower(letter); };
  return std::ranges::equal(one, other, {}, plain, plain);
}

bool is_raw_code(std::string_view name) {
  return name.find_first_of("rR") == 0 &&
         name.find_first_not_of("0123456789abcdefABCDEFx", 1) == std::string_view::npos;
}

Result<PmuEvent> named_event(const Processor& processor, SourceKind kind, const std::string& name) {
  constexpr std::string_view kAdvice = "Give --event a name such as cycles, or a raw code such as r20c4";
  const Result<EventCode> code = encode_event(name);
  if (!code) return fail("'{}' cannot be sampled on this CPU ({}). {}", name, code.error().message, kAdvice);
  if (!is_generic(*code) && code->type != PERF_TYPE_RAW &&
      std::ranges::count(processor.pmus, code->type, &CorePmu::type) == 0) {
    return fail("'{}' is not counted by the CPU's cores. {}", name, kAdvice);
  }
  if (processor.vendor == Processor::Vendor::Intel && processor.pmus.size() > 1 && !is_generic(*code) &&
      !is_raw_code(name)) {
    return fail("'{}' may have another code on each kind of core in this CPU. {}", name, kAdvice);
  }
  return same_everywhere(processor, {kind, name, unit_of(processor, *code)}, *code);
}

}  // namespace

perf_event_attr PmuEvent::attr(int cpu) const {
  const auto special = code_by_cpu.find(cpu);
  const EventCode& chosen = special == code_by_cpu.end() ? code : special->second;
  perf_event_attr attr = sampling_attr(chosen.type, chosen.config, 0);
  attr.config1 = chosen.config1;
  // While an event that counts in guests is open, the host cannot start a virtual machine with a mediated PMU.
  attr.exclude_guest = 1;
  if (source.kind == SourceKind::Hardware) {
    attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
    // BRS refuses any further bit, and these two need no privilege.
    attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER;
  }
  return attr;
}

bool is_intel_taken_code(unsigned family, unsigned model, std::uint64_t config) {
  for (const IntelModels& row : kNewerIntel) {
    if (family != 6 || model == 0 || std::ranges::count(row.models, model) == 0) continue;
    return config == row.main_core || config == row.efficient_core;
  }
  return config == kOlderIntelTakenCode;
}

std::optional<PeriodUnit> unit_of_arm_code(std::uint64_t config) {
  switch (config) {
    case kArmTakenCode:
      return PeriodUnit::TakenBranches;
    case kArmBranchesCode:
      return PeriodUnit::Branches;
    case kArmInstructionsCode:
      return PeriodUnit::Instructions;
    case kArmCyclesCode:
      return PeriodUnit::Cycles;
    default:
      return std::nullopt;
  }
}

Result<PmuEvent> choose_event(const Processor& processor, SourceKind kind, const std::string& name) {
  if (processor.pmus.empty()) return Failure(Error{explain_missing_pmu(processor, kind)});
  if (kind == SourceKind::Counter && name.empty()) return default_counter(processor);
  const std::optional<PmuEvent> taken = taken_branch_event(processor, kind);
  if (taken && (name.empty() || same_name(name, taken->source.event))) return *taken;
  if (!name.empty()) return named_event(processor, kind, name);
  return same_everywhere(processor, {kind, "cycles", PeriodUnit::Cycles},
                         {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES});
}

}  // namespace cfgprof
