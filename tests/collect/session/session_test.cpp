#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <filesystem>

#include "collect/session/collector.h"
#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

struct TimerMachine : FakeMachine {
  static constexpr AddressRange<RuntimeAddress> kText{kCode, kCode + 0x1000};

  void tick(int cpu = 0) const { kernel.sampler(cpu).emit_sample({.context = {.pid = kPid}, .ip = kCode + 0x10}); }

  /// Samples by place, which is marked if its file was not opened.
  [[nodiscard]] NamedCounts places() const {
    const auto name = [](const MappedFile& file, FileOffset offset) {
      return fmt::format("{}+{:x}{}", file.path, raw(offset), file.file.is_open() ? "" : "?");
    };
    NamedCounts counts;
    for (const auto& [place, tally] : sink.samples(name)) counts[place] = tally.count;
    return counts;
  }

  /// Puts first a source that ticks only when the test says so.
  void offer_hardware() { host.sources.insert(host.sources.begin(), {SourceKind::Hardware, timer_source().open}); }
  [[nodiscard]] const std::vector<SourceVerdict>& verdicts() const { return sink.batches.back().batch.sources; }
};

TEST_CASE_METHOD(TimerMachine, "a sample goes to what was mapped at its time, whichever ring reported the mapping") {
  auto session = must(start());
  tick(1);
  kernel.tracker(1).emit(MapRecord{.pid = kPid, .range = kText, .path = "/lib/b"});
  tick(0);
  tick(0);
  session->finish();
  CHECK(places() == NamedCounts{{"/bin/app+1010?", 1}, {"/lib/b+10?", 2}});
  CHECK(sink.batches.back().batch.evidence.groups.at(0).labels.at("command") == "app");
  session.reset();
  CHECK(kernel.events().empty());
}

TEST_CASE_METHOD(TimerMachine, "a file is opened only if it is the one that was mapped") {
  const std::string path = root.write("lib.so", "code");
  struct stat status{};
  REQUIRE(::stat(path.c_str(), &status) == 0);
  const bool replaced = GENERATE(false, true);
  if (replaced) std::filesystem::rename(root.write("new.so", "other code"), path);
  const auto session = must(start());
  const FileId id{major(status.st_dev), minor(status.st_dev), status.st_ino};
  kernel.tracker().emit(MapRecord{.pid = kPid, .range = kText, .file = id, .path = path});
  tick();
  session->finish();
  CHECK(places() == NamedCounts{{path + (replaced ? "+10?" : "+10"), 1}});
}

TEST_CASE_METHOD(TimerMachine, "each dropped sample is counted under its reason") {
  const auto session = must(start());
  FakeEvent& event = kernel.sampler();
  tick();
  event.emit_sample({.context = {.pid = 0}, .ip = kCode, .mode = CpuMode::Kernel});
  event.emit_sample({.context = {.pid = kPid}, .ip = RuntimeAddress{0x10}});
  event.emit_sample({.context = {.pid = 99}, .ip = kCode});
  event.emit(ThrottleRecord{.throttled = true});
  event.emit(ThrottleRecord{.throttled = false});
  event.emit(LostRecord{.count = 3, .samples_only = true});
  event.emit_bytes(encode_sample({}, {}));
  session->finish();
  CHECK(sink.totals.kept == 1);
  CHECK(sink.totals.dropped ==
        NamedCounts{
            {"idle", 1}, {"no-mapping", 1}, {"unknown-process", 1}, {"throttled", 1}, {"lost", 3}, {"malformed", 1}});
}

TEST_CASE_METHOD(TimerMachine, "a thread that two events watch is counted once") {
  add_thread(kPid, kPid + 1, "401000-402000 r-xp 1000 fe:00 7 /bin/app\n");
  const auto session = must(start());
  tick();
  for (FakeEvent* event : kernel.events()) {
    if (event->period != 0 && event->cpu == 0) event->emit_sample({.context = {.pid = kPid}, .ip = kCode});
  }
  session->finish();
  CHECK(sink.totals.kept == 2);
  CHECK(sink.totals.dropped == NamedCounts{{"duplicate", 1}});
}

TEST_CASE_METHOD(TimerMachine, "when a ring overflows, kept and lost add up to what was sent") {
  kernel.counts_lost_samples = GENERATE(true, false);
  kernel.lockable_pages = 4;
  const auto session = must(start());
  for (int round = 0; round < 3; ++round) {
    for (int sample = 0; sample < 200; ++sample) tick();
    session->step();
  }
  tick();
  session->finish();
  CHECK(sink.totals.kept < 200);
  CHECK(sink.totals.dropped == NamedCounts{{"lost", 601 - sink.totals.kept}});
}

TEST_CASE_METHOD(TimerMachine, "after a loss, mappings are read again from /proc") {
  const auto session = must(start());
  add_thread(kPid, kPid, "401000-402000 r-xp 0 fe:00 8 /bin/next\n");
  kernel.tracker().emit(LostRecord{.count = 2});
  tick();
  session->finish();
  CHECK(places() == NamedCounts{{"/bin/next+10?", 1}});
}

TEST_CASE_METHOD(TimerMachine, "a process that ended during a loss is not attributed to the program that it once ran") {
  const auto session = must(start());
  std::filesystem::remove_all(root / "proc/42");
  kernel.tracker().emit(LostRecord{.count = 2});
  tick();
  session->finish();
  CHECK(places().empty());
  CHECK(sink.totals.dropped == NamedCounts{{"unknown-process", 1}});
}

TEST_CASE_METHOD(TimerMachine, "a sample outside all mappings does not move earlier ones to a later program") {
  const auto session = must(start());
  kernel.sampler().emit_sample({.context = {.pid = kPid}, .ip = RuntimeAddress{0x10}});
  tick();
  kernel.tracker().emit(CommRecord{.pid = kPid, .tid = kPid, .name = "next", .is_exec = true});
  add_thread(kPid, kPid, "401000-402000 r-xp 0 fe:00 8 /bin/next\n");
  session->finish();
  CHECK(places() == NamedCounts{{"/bin/app+1010?", 1}});
}

TEST_CASE_METHOD(TimerMachine, "a costly collector lengthens the period, and samples weigh the period in force") {
  const auto session = must(start());
  const std::uint64_t first = kernel.sampler().period;
  CHECK(static_cast<double>(first) == Approx(30e3 / 0.009).epsilon(0.12));
  sink.helper_cpu = Governor::kStartUpAllowance + 900ms;
  session->step();
  const std::uint64_t second = kernel.sampler().period;
  CHECK(second > 5 * first);
  tick();
  session->finish();
  CHECK(sink.batches.back().batch.evidence.groups.at(0).ticks.at(0).tally.weight == static_cast<double>(second));
}

TEST_CASE_METHOD(TimerMachine, "events are opened afresh when inherited copies keep a wrong period") {
  const auto session = must(start());
  const std::uint64_t first = kernel.sampler().id();
  const std::size_t events = kernel.events().size();
  for (int sample = 0; sample < 200; ++sample) {
    kernel.sampler().emit_sample({.context = {.pid = kPid, .stream_id = 999}, .ip = kCode, .period = 100'000});
  }
  session->step();
  CHECK(kernel.sampler().id() > first);
  CHECK(kernel.events().size() == events);
}

TEST_CASE_METHOD(TimerMachine, "a parent gets an event of its own once threads end too, and for as long as it lives") {
  constexpr pid_t kParent = 43;
  const auto session = must(start());
  const std::size_t events = kernel.events().size();
  const auto start_thread = [&](pid_t tid) {
    kernel.tracker().emit(ForkRecord{.pid = kPid, .tid = tid, .parent_pid = kPid, .parent_tid = kParent});
  };
  start_thread(50);
  session->step();
  CHECK(kernel.events().size() == events);

  for (const pid_t child : {51, 52}) {
    start_thread(child);
    kernel.tracker().emit(ExitRecord{.pid = kPid, .tid = child});
    session->step();
    REQUIRE(kernel.events().size() == events + 1);
    CHECK(kernel.events().back()->target.handle == kParent);
    CHECK(kernel.events().back()->attr.inherit == 0);
  }

  kernel.tracker().emit(ExitRecord{.pid = kPid, .tid = kParent});
  session->step();
  CHECK(kernel.events().size() == events);
}

TEST_CASE_METHOD(TimerMachine, "CPU time in which no sample could come does not count against a source") {
  constexpr pid_t kThreads = 500;
  offer_hardware();
  std::unique_ptr<Session> session;
  SECTION("while it opens") {
    kernel.on_enabled = [this](const FakeEvent& event) {
      if (event.period != 0) kernel.burn(60s);
    };
    session = must(start());
  }
  SECTION("before the first period of each thread is over") {
    for (pid_t tid = kPid + 1; tid < kPid + kThreads; ++tid) add_thread(kPid, tid, "");
    session = must(start());
    kernel.burn(kThreads * Nanoseconds(kernel.sampler().period));
  }
  SECTION("before the first period of threads that start later is over") {
    session = must(start());
    for (pid_t tid = kPid + 1; tid < kPid + kThreads; ++tid) {
      kernel.tracker().emit(ForkRecord{.pid = kPid, .tid = tid, .parent_pid = kPid, .parent_tid = kPid});
    }
    kernel.burn(kThreads * Nanoseconds(kernel.sampler().period));
  }
  session->step();
  CHECK(verdicts() == std::vector{SourceVerdict{SourceKind::Hardware, true}});
}

TEST_CASE_METHOD(TimerMachine, "a source that delivers nothing while the target runs is replaced by the next") {
  offer_hardware();
  const auto session = must(start());
  kernel.burn(60s);
  session->step();
  tick();
  session->finish();
  REQUIRE(verdicts().size() == 2);
  CHECK_FALSE(verdicts()[0].usable);
  CHECK_THAT(verdicts()[0].reason, Contains("no sample in 60.0 s"));
  CHECK(verdicts()[1] == SourceVerdict{SourceKind::Timer, true});
  CHECK(sink.totals.kept == 1);
}

TEST_CASE_METHOD(TimerMachine, "a source is kept") {
  offer_hardware();
  const auto session = must(start());
  SECTION("while the target sleeps") { kernel.burn(1ms); }
  SECTION("once it has delivered") {
    tick();
    kernel.burn(60s);
  }
  for (int step = 0; step < 100; ++step) session->step();
  CHECK(verdicts() == std::vector<SourceVerdict>{{SourceKind::Hardware, true}});
}

TEST_CASE_METHOD(TimerMachine, "a source that does not open is passed over, unless it was asked for") {
  const auto refuse = [](const SourceContext&) -> Result<std::unique_ptr<SampleSource>> { return fail("no PMU"); };
  host.sources.insert(host.sources.begin(), {SourceKind::Hardware, refuse});
  must(start())->finish();
  CHECK(verdicts() == std::vector<SourceVerdict>{{SourceKind::Hardware, false, "no PMU"}, {SourceKind::Timer, true}});
  options.source = SourceKind::Hardware;
  CHECK(error_of(start()) == "no PMU");
}

TEST_CASE_METHOD(FakeMachine, "a session is outdated once a CPU has come") {
  const bool comes = GENERATE(false, true);
  const auto session = must(start());
  if (comes) root.write("sys/devices/system/cpu/online", "0-2\n");
  session->step();
  CHECK(session->is_outdated() == comes);
}

TEST_CASE_METHOD(TimerMachine, "a restart on new CPUs does not renew a command's head start") {
  options.command = {"app"};
  options.head_start = true;
  auto session = must(start());
  const auto period = [&] { return static_cast<double>(kernel.sampler().period); };
  const auto head_start_period = Approx(static_cast<double>(kMinSamplingPeriod.count())).epsilon(0.11);
  REQUIRE(period() == head_start_period);

  const bool used_up = GENERATE(false, true);
  if (used_up) sink.helper_cpu = Governor::kHeadStart;
  root.write("sys/devices/system/cpu/online", "0-2\n");
  session->step();
  REQUIRE(session->is_outdated());
  session = must(Session::restart(std::move(session), host, options, sink));
  CHECK(kernel.sampler(2).enabled);
  CHECK(period() == (used_up ? Approx(30e3 / 0.009).epsilon(0.12) : head_start_period));
}

TEST_CASE_METHOD(TimerMachine, "a refused event is explained") {
  int code = EACCES;
  bool spares_self = false;
  kernel.refusal = [&](const perf_event_attr&, EventTarget target) {
    return spares_self && target.handle == 0 ? 0 : code;
  };
  SECTION("at paranoid 3") {
    set_paranoid(3);
    CHECK_THAT(error_of(start()), Contains("perf_event_paranoid is 3") && Contains("perf_event_paranoid=2"));
  }
  SECTION("in a container") { CHECK_THAT(error_of(start()), Contains("seccomp")); }
  SECTION("for another user's process") {
    spares_self = true;
    CHECK_THAT(error_of(start()), Contains("process 42") && Contains("CAP_PERFMON"));
  }
  SECTION("for lack of descriptors") {
    code = EMFILE;
    CHECK_THAT(error_of(start()), Contains("ulimit -Hn"));
  }
  CHECK(kernel.events().empty());
}

TEST_CASE_METHOD(TimerMachine, "a refused buffer is explained") {
  kernel.lockable_pages = 3;
  CHECK_THAT(error_of(start()), Contains("cannot map a buffer") && Contains("ulimit -l"));
  CHECK(kernel.events().empty());
}

TEST_CASE_METHOD(TimerMachine, "a command is not run if it cannot be sampled") {
  kernel.refusal = [](const perf_event_attr&, EventTarget) { return EACCES; };
  options.command = {"touch", root / "ran"};
  const Result<int> status = collect(host, options, sink);
  CHECK_THAT(error_of(status), Contains("cannot sample"));
  CHECK(status.error().system_code == 0);
  CHECK_FALSE(std::filesystem::exists(root / "ran"));
}

}  // namespace
}  // namespace cfgprof::test
