#include <rapidcheck.h>

#include <filesystem>

#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

struct CountingMachine : FakeMachine {
  void forbid_kernel_mode() {
    kernel.refusal = [](const perf_event_attr& attr, EventTarget) { return attr.exclude_kernel == 0 ? EACCES : 0; };
  }

  void show_times(pid_t pid, const ProcessStat& times) const {
    root.write(fmt::format("proc/{}/stat", pid),
               fmt::format("{} (app) R {} 0 0 0 0 0 0 0 0 0 {} {} {} {} 20\n", pid, times.parent, times.own.user / 10ms,
                           times.own.kernel / 10ms, times.children.user / 10ms, times.children.kernel / 10ms));
  }

  /// Ticks that stand for so much time, to within half a period.
  void tick_for(Nanoseconds time, pid_t pid = kPid, CpuMode mode = CpuMode::User) const {
    FakeEvent& event = kernel.sampler();
    const Nanoseconds period(event.period);
    for (std::int64_t ticks = (time + (period / 2)) / period; ticks > 0; --ticks) {
      event.emit_sample({.context = {.pid = pid}, .ip = kCode, .mode = mode});
    }
  }

  void start_child(pid_t pid, std::string_view command) const {
    kernel.tracker().emit(ForkRecord{.pid = pid, .tid = pid, .parent_pid = kPid, .parent_tid = kPid});
    kernel.tracker().emit(CommRecord{.pid = pid, .tid = pid, .name = command});
  }

  /// Of one command in one module.
  [[nodiscard]] Tally stored(const std::string& command, const std::string& path) const {
    Tally sum;
    for (const CollectedBatch& each : sink.batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        CHECK(group.source.covers_kernel);
        if (group.labels.at("command") != command) continue;
        for (const TickRow& tick : group.ticks) {
          if (each.files.at(index_of(tick.at.module))->path == path) sum += tick.tally;
        }
      }
    }
    return sum;
  }
  [[nodiscard]] double seconds(const std::string& command, const std::string& path) const {
    return stored(command, path).weight / 1e9;
  }
};

TEST_CASE_METHOD(CountingMachine, "with the privilege, kernel mode is sampled, and not counted a second time") {
  const auto session = must(start());
  CHECK((!kernel.sampler().attr.exclude_kernel && kernel.sampler().attr.exclude_idle));
  tick_for(100ms);
  tick_for(300ms, kPid, CpuMode::Kernel);
  kernel.burn(400ms);
  show_times(kPid, {.own = {100ms, 300ms}});
  session->finish();
  CHECK(seconds("app", "[kernel]") == Approx(0.3).margin(0.01));
  CHECK(stored("app", "[kernel]").count > 50);
  CHECK(seconds("app", "[unsampled]") == 0);
}

TEST_CASE_METHOD(CountingMachine, "the kernel's work for a process that has exited keeps the process's name") {
  const auto session = must(start());
  start_child(50, "child");
  kernel.tracker().emit(ExitRecord{.pid = 50, .tid = 50});
  tick_for(20ms, 50, CpuMode::Kernel);
  session->finish();
  CHECK(seconds("child", "[kernel]") == Approx(0.02).margin(0.005));
}

TEST_CASE_METHOD(CountingMachine, "without the privilege, kernel time is counted from the start of sampling") {
  forbid_kernel_mode();
  show_times(kPid, {.own = {7s, 9s}});
  const auto session = must(start());
  CHECK(kernel.sampler().attr.exclude_kernel);
  tick_for(100ms);
  kernel.burn(400ms);
  show_times(kPid, {.own = {7100ms, 9300ms}});
  session->finish();
  CHECK(stored("app", "[kernel]") == Tally{.weight = 300e6});
  CHECK(seconds("app", "[unsampled]") == 0);
}

TEST_CASE_METHOD(CountingMachine, "a child's time counts once, and under its own name, when its parent has waited") {
  forbid_kernel_mode();
  const auto session = must(start());
  start_child(50, "child");
  show_times(50, {.parent = kPid, .own = {0ms, 500ms}});
  kernel.burn(500ms);
  session->step();

  tick_for(200ms, 50);
  kernel.burn(300ms);
  kernel.tracker().emit(ExitRecord{.pid = 50, .tid = 50});
  std::filesystem::remove_all(root / "proc/50");
  show_times(kPid, {.children = {200ms, 600ms}});
  session->finish();
  CHECK(seconds("child", "[kernel]") == Approx(0.6));
  CHECK(seconds("app", "[kernel]") == 0);
  CHECK(seconds("child", "[unsampled]") == 0);
}

TEST_CASE_METHOD(CountingMachine,
                 "the last moments of a process that nobody here waits for are divided like its past") {
  forbid_kernel_mode();
  const auto session = must(start());
  tick_for(100ms);
  kernel.burn(400ms);
  show_times(kPid, {.own = {100ms, 300ms}});
  session->step();
  tick_for(50ms);
  kernel.burn(200ms);
  kernel.tracker().emit(ExitRecord{.pid = kPid, .tid = kPid});
  std::filesystem::remove_all(root / "proc/42");
  session->finish();
  CHECK(seconds("app", "[kernel]") == Approx(0.45));
}

TEST_CASE_METHOD(CountingMachine,
                 "of two children that end together, the one with short threads has the unsampled time") {
  forbid_kernel_mode();
  const auto session = must(start());
  start_child(50, "steady");
  start_child(60, "brief");
  tick_for(500ms, 50);
  for (pid_t tid = 61; tid < 261; ++tid) {
    kernel.tracker().emit(ForkRecord{.pid = 60, .tid = tid, .parent_pid = 60, .parent_tid = 60});
    kernel.tracker().emit(ExitRecord{.pid = 60, .tid = tid});
  }
  for (const pid_t pid : {50, 60}) kernel.tracker().emit(ExitRecord{.pid = pid, .tid = pid});
  kernel.burn(900ms);
  show_times(kPid, {.children = {900ms, 0ms}});
  session->finish();
  CHECK(seconds("steady", "[unsampled]") == 0);
  CHECK(seconds("brief", "[unsampled]") == Approx(0.4).margin(0.01));
}

TEST_CASE_METHOD(CountingMachine, "time in a kernel that may not be sampled does not count against the source") {
  forbid_kernel_mode();
  const auto session = must(start());
  kernel.burn(60s);
  show_times(kPid, {.own = {0s, 60s}});
  session->finish();
  CHECK(sink.batches.back().batch.sources == std::vector{SourceVerdict{SourceKind::Timer, true}});
}

TEST_CASE_METHOD(CountingMachine, "samples that come after their time was counted are not unsampled time too") {
  const auto session = must(start());
  for (int step = 1; step <= 3; ++step) {
    kernel.burn(500ms);
    show_times(kPid, {.own = {step * 500ms, 0ms}});
    session->step();
    tick_for(500ms);
  }
  session->finish();
  CHECK(seconds("app", "[unsampled]") == 0);
}

TEST_CASE_METHOD(CountingMachine, "an excluded process's counted time is not stored") {
  forbid_kernel_mode();
  options.rules.exclude.commands = {"app"};
  const auto session = must(start());
  kernel.burn(2s);
  show_times(kPid, {.own = {1s, 1s}});
  session->finish();
  CHECK(sink.batches.back().batch.evidence.groups.empty());
}

TEST_CASE("samples and counted time add up to the time used") {
  CHECK(rc::check([] {
    CountingMachine machine;
    machine.forbid_kernel_mode();
    const auto session = must(machine.start());
    machine.tick_for(5ms);  // or the source would count as silent
    CpuTimes used;
    for (int step = *rc::gen::inRange(1, 5); step > 0; --step) {
      const CpuTimes more{*rc::gen::inRange(0, 20) * 10ms, *rc::gen::inRange(0, 50) * 10ms};
      used += more;
      if (*rc::gen::arbitrary<bool>()) machine.tick_for(more.user);  // or else its threads were too short
      machine.kernel.burn(more.total());
      machine.show_times(CountingMachine::kPid, {.own = used});
      session->step();
    }
    session->finish();
    const auto seconds = [](Nanoseconds time) { return std::chrono::duration<double>(time).count(); };
    RC_ASSERT(machine.seconds("app", "[kernel]") == Approx(seconds(used.kernel)));
    // What may be chance is left out: at these sizes, under 0.3 s.
    const double user = machine.seconds("app", "/bin/app") + machine.seconds("app", "[unsampled]");
    RC_ASSERT(user < seconds(used.user) + 0.05);
    RC_ASSERT(user > seconds(used.user) - 0.3);
  }));
}

}  // namespace
}  // namespace cfgprof::test
