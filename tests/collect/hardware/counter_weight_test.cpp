#include <filesystem>

#include "base/process/subprocess.h"
#include "collect/session/collector.h"
#include "collect/session/source_trial.h"
#include "collect/sources/sample_source.h"
#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

#ifdef CFGPROF_SANITIZED
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

/// The real kernel, with a clock in place of each hardware event: a machine that retires a branch every nanosecond.
class ClockForCounter final : public PerfKernel {
 public:
  Result<std::unique_ptr<PerfEvent>> open(const perf_event_attr& wanted, EventTarget target, int cpu) override {
    perf_event_attr attr = wanted;
    if (attr.type == PERF_TYPE_HARDWARE) {
      attr.type = PERF_TYPE_SOFTWARE;
      attr.config = PERF_COUNT_SW_CPU_CLOCK;
    }
    return running_kernel().open(attr, target, cpu);
  }
};

// The times that a real kernel reports for events on threads and cgroups must not be mistaken for multiplexing.
TEST_CASE("on the real kernel, the weights of a counter add up to what it counted") {
  const TempDir root;
  std::filesystem::create_directory_symlink("/proc", root / "proc");
  root.write("sys/devices/system/cpu/online", must(read_file("/sys/devices/system/cpu/online")));
  ClockForCounter kernel;
  const Host host{
      kernel, SystemFiles(root.path()), {counter_source()}, 30us, {.pmus = {{.name = "cpu", .type = PERF_TYPE_RAW}}}};
  const SourceVerdict verdict = probe_sources(host).at(0);
  SKIP_UNLESS(verdict.usable, Privilege, verdict.reason);

  // A sanitized collector takes seconds to read the kernel's symbols, and then saves that time up again.
  const std::string script = fmt::format("sleep {}; timeout 1 sh -c 'while :; do :; done'; :", kIsSanitized ? 6 : 0.6);
  const std::vector<std::string> command{"sh", "-c", script};
  CollectOptions options;
  std::optional<Subprocess> target;
  SECTION("of a command") { options.command = command; }
  SECTION("of a pid") {
    target = must(Subprocess::start({.arguments = command}));
    options.pids = {target->pid()};
  }
  MemorySink sink;
  must(collect(host, options, sink));
  REQUIRE(sink.totals.kept > 5);
  const double weight = sink.samples([](const MappedFile&, FileOffset) { return "all"; }).at("all").weight;
  const double kept_share =
      static_cast<double>(sink.totals.kept) / static_cast<double>(sink.totals.kept + sink.totals.dropped_count());
  CHECK(weight == Approx(kept_share * static_cast<double>(sink.totals.profiled_cpu.count())).epsilon(0.05));
  // A tick is taken to cost 60 us, so 0.9% allows one in 6.7 ms.
  if (!kIsSanitized) CHECK(weight / static_cast<double>(sink.totals.kept) == Approx(6.67e6).epsilon(0.35));
}

}  // namespace
}  // namespace cfgprof::test
