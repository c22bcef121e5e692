#include "fakes/pmu_machine.h"

#include "collect/session/host.h"
#include "collect/sources/sample_source.h"

namespace cfgprof::test {
namespace {

bool suits_brs(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_RAW && attr.config == 0xc4 && attr.freq == 0 && attr.sample_period > 16 &&
         (attr.branch_sample_type & ~std::uint64_t{PERF_SAMPLE_BRANCH_PLM_ALL}) == PERF_SAMPLE_BRANCH_ANY;
}

int refusal_by(const FakeCpu& cpu, const perf_event_attr& attr) {
  if (attr.exclude_kernel == 0 && !cpu.is_root) return EACCES;
  if (attr.type == PERF_TYPE_SOFTWARE) return 0;
  if (cpu.pmus.empty()) return ENOENT;
  if ((attr.branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL) != 0) return EACCES;
  if ((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) == 0) return 0;
  if (cpu.pmus.front().branch_depth == 0) return EOPNOTSUPP;
  const bool has_brs = cpu.family == 0x19 && cpu.model == 1;
  return has_brs && !suits_brs(attr) ? EINVAL : 0;
}

}  // namespace

FakeCpu intel(unsigned model) { return {.vendor = "GenuineIntel", .family = 6, .model = model}; }

FakeCpu hybrid_intel(unsigned model) {
  FakeCpu cpu = intel(model);
  cpu.pmus = {{.name = "cpu_core", .cpus = "0"}, {.name = "cpu_atom", .type = 10, .cpus = "1"}};
  return cpu;
}

FakeCpu amd(unsigned family, unsigned model) { return {.vendor = "AuthenticAMD", .family = family, .model = model}; }

FakeCpu arm(std::vector<FakePmu> pmus) { return {.pmus = std::move(pmus)}; }

PmuMachine::PmuMachine() { host.sources = {hardware_source(), counter_source(), timer_source()}; }

void PmuMachine::install(const FakeCpu& cpu) {
  root.write("proc/cpuinfo",
             cpu.vendor.empty()
                 ? "processor\t: 0\nCPU implementer\t: 0x41\n\n"
                 : fmt::format("processor\t: 0\nvendor_id\t: {}\ncpu family\t: {}\nmodel\t\t: {}\nmodel name\t: 7 X\n"
                               "flags\t\t: fpu {} sse\n\n",
                               cpu.vendor, cpu.family, cpu.model, cpu.is_virtual ? "hypervisor" : ""));
  const std::string devices = "sys/bus/event_source/devices/";
  root.write(devices + "software/type", "1\n");
  root.write(devices + "uncore_imc/cpumask", "0\n");
  for (const FakePmu& pmu : cpu.pmus) {
    const std::string folder = devices + pmu.name;
    root.write(folder + "/type", fmt::format("{}\n", pmu.type));
    root.write(folder + "/events/" + pmu.named_event, "");
    if (!pmu.cpus.empty()) root.write(folder + "/cpus", pmu.cpus + "\n");
    if (pmu.branch_depth != 0) root.write(folder + "/caps/branches", fmt::format("{}\n", pmu.branch_depth));
  }
  host.processor = read_processor(host.system);
  kernel.refusal = [cpu](const perf_event_attr& attr, EventTarget /*target*/) { return refusal_by(cpu, attr); };
}

void PmuMachine::run(Nanoseconds time, std::uint64_t events, double share) const {
  kernel.burn(time);
  for (const int cpu : {0, 1}) kernel.sampler(cpu).time_enabled += time.count();
  kernel.sampler().time_running += static_cast<std::uint64_t>(share * static_cast<double>(time.count()));
  kernel.sampler().count += static_cast<std::uint64_t>(share * static_cast<double>(events));
}

}  // namespace cfgprof::test
