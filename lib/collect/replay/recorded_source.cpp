#include "collect/replay/recorded_source.h"

#include <array>
#include <cctype>
#include <optional>

#include "base/cpu_model.h"
#include "collect/perf/pmu_event.h"
#include "collect/stacks/call_chains.h"

namespace cfgprof {
namespace {

struct GenericEvent {
  std::uint32_t type;
  std::uint32_t config;
  std::string_view name;
  PeriodUnit unit;
};
constexpr std::array<GenericEvent, 6> kGenericEvents{{
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, "cpu-clock", PeriodUnit::Time},
    {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK, "task-clock", PeriodUnit::Time},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, "cycles", PeriodUnit::Cycles},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_REF_CPU_CYCLES, "ref-cycles", PeriodUnit::Cycles},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, "instructions", PeriodUnit::Instructions},
    {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS, "branches", PeriodUnit::Branches},
}};

/// A raw event code that means the same on all of a vendor's cores.
struct RawEvent {
  std::string_view vendor;
  std::uint64_t config;
  PeriodUnit unit;
};
constexpr std::array<RawEvent, 7> kRawEvents{{
    {"GenuineIntel", 0x003c, PeriodUnit::Cycles},
    {"GenuineIntel", 0x00c0, PeriodUnit::Instructions},
    {"GenuineIntel", 0x00c4, PeriodUnit::Branches},
    {"AuthenticAMD", 0x0076, PeriodUnit::Cycles},
    {"AuthenticAMD", 0x00c0, PeriodUnit::Instructions},
    {"AuthenticAMD", 0x00c2, PeriodUnit::Branches},
    {"AuthenticAMD", 0x00c4, PeriodUnit::TakenBranches},
}};

/// Parts of names, in lower case and with dots, as perf, libpfm4 and simpleperf spell them.
constexpr std::array<std::pair<std::string_view, PeriodUnit>, 14> kNamedEvents{{
    {"br_inst_retired.near_taken", PeriodUnit::TakenBranches},
    {"br_inst_retired.all_taken_branches", PeriodUnit::TakenBranches},
    {"br_inst_exec.taken.", PeriodUnit::TakenBranches},
    {"retired_taken_branch_instructions.", PeriodUnit::TakenBranches},
    {"ex_ret_brn_tkn.", PeriodUnit::TakenBranches},
    {"branch-brs", PeriodUnit::TakenBranches},
    {"pc_write_retired", PeriodUnit::TakenBranches},
    {"br_inst_retired.all_branches", PeriodUnit::Branches},
    {"br_retired.", PeriodUnit::Branches},
    {"inst_retired.any", PeriodUnit::Instructions},
    {"inst_retired.prec_dist", PeriodUnit::Instructions},
    {"cpu_clk_unhalted", PeriodUnit::Cycles},
    {"cpu_cycles.", PeriodUnit::Cycles},
    {"cycles.", PeriodUnit::Cycles},
}};

PeriodUnit unit_by_name(std::string_view name) {
  // With a dot at each end, a part can be matched from the start of a word, and to its end.
  std::string plain = ".";
  for (const unsigned char letter : name) {
    plain += letter == ':' || letter == '/' || letter == ',' ? '.' : static_cast<char>(std::tolower(letter));
  }
  plain += '.';
  for (const auto& [part, unit] : kNamedEvents) {
    const std::size_t at = plain.find("." + std::string(part));
    // The name must be the event's own, which comes first or after its PMU's, and not a qualifier of another.
    if (at == 0 || (at != std::string::npos && name[at - 1] == '/')) return unit;
  }
  return PeriodUnit::OtherEvents;
}

bool is_arm_cpu(std::string_view cpu_id) { return cpu_id.starts_with("0x"); }

/// What a raw code counts, if that is known. `cpu_id` is as in "GenuineIntel,6,85,4".
std::optional<PeriodUnit> unit_by_raw_code(std::string_view cpu_id, std::uint64_t config) {
  if (is_arm_cpu(cpu_id)) return unit_of_arm_code(config);
  // libpfm4 also sets the bits for privilege, interrupt and enabling, which the kernel ignores.
  constexpr std::uint64_t kControlBits = 0x530000;
  config &= ~kControlBits;
  const auto [vendor, family, model, stepping] = parse_cpu_id(cpu_id);
  if (vendor == "GenuineIntel" && is_intel_taken_code(family, model, config)) return PeriodUnit::TakenBranches;
  for (const RawEvent& known : kRawEvents) {
    if (known.vendor == vendor && known.config == config) return known.unit;
  }
  return std::nullopt;
}

}  // namespace

Source plain_source_of(const RecordedEvent& event, std::string_view cpu_id) {
  const perf_event_attr& attr = event.attr;
  Source source{.kind = SourceKind::Counter, .event = event.name, .unit = unit_by_name(event.name)};
  for (const GenericEvent& generic : kGenericEvents) {
    // On a hybrid CPU the upper half of the config names the PMU.
    if (generic.type != attr.type || generic.config != static_cast<std::uint32_t>(attr.config)) continue;
    // What Linux calls `branches` on Arm differs by its version and the core.
    source.unit = generic.unit == PeriodUnit::Branches && is_arm_cpu(cpu_id) ? PeriodUnit::OtherEvents : generic.unit;
    if (source.event.empty()) source.event = generic.name;
  }
  // An Arm core's PMU has a type of its own, and its name comes before the event's, if at all.
  const bool is_of_arm_core = is_arm_cpu(cpu_id) && attr.type >= PERF_TYPE_MAX &&
                              (event.name.starts_with("armv") || event.name.find('/') == std::string::npos);
  if (attr.type == PERF_TYPE_RAW || is_of_arm_core)
    source.unit = unit_by_raw_code(cpu_id, attr.config).value_or(source.unit);
  if (source.event.empty()) source.event = fmt::format("event-{}-{:#x}", attr.type, attr.config);
  if (source.unit == PeriodUnit::Time) source.kind = SourceKind::Timer;
  source.has_stacks = records_stacks(event.layout);
  return source;
}

}  // namespace cfgprof
