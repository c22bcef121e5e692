#include "collect/session/host.h"

#include <linux/perf_event.h>

#include "base/cpu_model.h"
#include "base/text_fields.h"

namespace cfgprof {

Processor read_processor(const SystemFiles& system) {
  Processor processor;
  auto fields = read_cpuinfo(system.proc_path("cpuinfo"));
  if (fields["vendor_id"] == "GenuineIntel") processor.vendor = Processor::Vendor::Intel;
  if (fields["vendor_id"] == "AuthenticAMD") processor.vendor = Processor::Vendor::Amd;
  processor.family = parse_number<unsigned>(fields["cpu family"]).value_or(0);
  processor.model = parse_number<unsigned>(fields["model"]).value_or(0);
  const std::vector<std::string_view> flags = split_fields(fields["flags"]);
  processor.is_virtual = std::ranges::count(flags, "hypervisor") != 0;
  // Arm's kernels do not say, and do so on many cores whenever their own addresses are random.
  processor.isolates_page_tables = std::ranges::count(flags, "pti") != 0 || fields.contains("CPU implementer");

  const std::string devices = system.sys_path("bus/event_source/devices");
  std::vector<std::string> names = list_folder(devices);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    const std::string folder = fmt::format("{}/{}/", devices, name);
    // PMUs outside the cores have a `cpumask` instead.
    std::vector<int> cpus = read_cpu_list(folder + "cpus").value_or(std::vector<int>{});
    if (name != "cpu" && cpus.empty()) continue;
    const std::vector<std::string> events = list_folder(folder + "events");
    processor.pmus.push_back({.name = name,
                              .type = read_number<std::uint32_t>(folder + "type").value_or(0),
                              .cpus = std::move(cpus),
                              .branch_depth = read_number<unsigned>(folder + "caps/branches").value_or(0),
                              .events = {events.begin(), events.end()}});
  }
  // A container may hide the folder. Assume the usual PMU then, and let opening the event decide.
  if (names.empty()) processor.pmus.push_back({.name = "cpu", .type = PERF_TYPE_RAW});
  return processor;
}

Host Host::real() {
  const SystemFiles system("");
  return {.kernel = running_kernel(),
          .system = system,
          .sources = {hardware_source(), lookahead_source(), counter_source(), timer_source()},
          .processor = read_processor(system)};
}

}  // namespace cfgprof
