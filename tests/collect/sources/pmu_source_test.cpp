#include <unistd.h>

#include <filesystem>

#include "collect/session/collector.h"
#include "collect/session/source_trial.h"
#include "fakes/pmu_machine.h"
#include "model/evidence/event_cost.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;
using Catch::Contains;

const FakeCpu kGraniteRapids = intel(0xad);
const FakeCpu kZen3 = amd(0x19, 0x01);
const FakeCpu kArm = arm({{.name = "armv8_pmuv3_0", .type = 8, .cpus = "0-1"}});

FakeCpu without_branch_records(FakeCpu cpu) {
  cpu.pmus.front().branch_depth = 0;
  return cpu;
}

Sample empty_sample() { return {.context = {.pid = FakeMachine::kPid}, .ip = FakeMachine::kCode + 0x10}; }

Sample full_sample() {
  constexpr RuntimeAddress kCode = FakeMachine::kCode;
  Sample sample = empty_sample();
  sample.branches = {{kCode + 0x40, kCode + 0x10, 0}, {kCode + 0x20, kCode + 0x30, 0}};
  return sample;
}

struct Machine : PmuMachine {
  void tick(const Sample& sample = full_sample()) const { kernel.sampler().emit_sample(sample); }

  /// Over all batches.
  template <typename Row>
  [[nodiscard]] double weight_of(SourceKind kind, std::vector<Row> EvidenceGroup::* rows) const {
    double sum = 0;
    for (const CollectedBatch& each : sink.batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        if (group.source.kind != kind) continue;
        for (const Row& row : group.*rows) sum += row.tally.weight;
      }
    }
    return sum;
  }
  [[nodiscard]] double branch_weight() const { return weight_of(SourceKind::Hardware, &EvidenceGroup::branches); }
  [[nodiscard]] double counter_weight() const { return weight_of(SourceKind::Counter, &EvidenceGroup::ticks); }
};

TEST_CASE_METHOD(Machine, "every family asks for all of user mode's branches, at a fixed period") {
  const std::vector families{kGraniteRapids, hybrid_intel(0x97), kZen3, amd(0x19, 0x11), amd(0x1a, 0x02), kArm};
  install(GENERATE_REF(from_range(families)));
  const auto session = must(start());
  for (const int cpu : {0, 1}) {
    const perf_event_attr& attr = kernel.sampler(cpu).attr;
    CHECK((attr.sample_type & PERF_SAMPLE_BRANCH_STACK) != 0);
    CHECK(attr.branch_sample_type == (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER));
    CHECK((attr.exclude_kernel && !attr.exclude_user && !attr.freq && !attr.precise_ip && !attr.pinned));
  }
  tick();
  session->finish();
  CHECK(verdicts() == std::vector<SourceVerdict>{{SourceKind::Hardware, true}});
  CHECK(log.text().empty());
}

TEST_CASE_METHOD(Machine, "no hardware event counts in guests, whether it is a trial's or a counter's") {
  install(GENERATE(true, false) ? kGraniteRapids : without_branch_records(kGraniteRapids));
  std::vector<bool> excludes_guests;
  kernel.refusal = [&, refusal = kernel.refusal](const perf_event_attr& attr, EventTarget target) {
    if (attr.type != PERF_TYPE_SOFTWARE) excludes_guests.push_back(attr.exclude_guest != 0);
    return refusal(attr, target);
  };
  const auto session = must(start());
  REQUIRE_FALSE(excludes_guests.empty());
  CHECK(excludes_guests == std::vector(excludes_guests.size(), true));
}

TEST_CASE_METHOD(Machine, "each CPU of a hybrid CPU is given its own PMU's event") {
  install(hybrid_intel(0x97));
  const auto session = must(start());
  CHECK(kernel.sampler(0).attr.config == 0x20c4);
  CHECK(kernel.sampler(1).attr.config == 0xc0c4);
  CHECK(kernel.sampler(1).attr.type == 10);
}

TEST_CASE_METHOD(Machine, "a refusal names its cause, never a bare error number") {
  options.source = SourceKind::Hardware;
  FakeCpu cpu = kGraniteRapids;
  std::string cause;
  SECTION("BRS on cycles") {
    cpu = kZen3;
    options.event = "cycles";
    cause = "Leave out --event";
  }
  SECTION("Zen 3 without BRS") {
    cpu = without_branch_records(kZen3);
    cause = "CONFIG_PERF_EVENTS_AMD_BRS";
  }
  SECTION("Zen 2") {
    cpu = without_branch_records(amd(0x17, 0x31));
    cause = "Zen 4 or later";
  }
  SECTION("Arm without BRBE") {
    cpu = without_branch_records(kArm);
    cause = "CONFIG_ARM64_BRBE";
  }
  SECTION("a guest with counters") {
    cpu = without_branch_records(cpu);
    cpu.is_virtual = true;
    cause = "bare-metal";
  }
  SECTION("a guest without") {
    cpu.pmus.clear();
    cpu.is_virtual = true;
    cause = "virtual machine has no performance counters";
  }
  SECTION("an event for the timer") {
    options.source = SourceKind::Timer;
    options.event = "cycles";
    cause = "takes no --event";
  }
  install(cpu);
  CHECK_THAT(error_of(start()), Contains(cause) && !Contains("Invalid argument") && !Contains("not supported"));
  CHECK(kernel.events().empty());
}

TEST_CASE_METHOD(Machine, "hardware that is busy or forbidden is passed over with the reason") {
  install(kGraniteRapids);
  const auto [code, cause] = GENERATE(std::pair(EBUSY, "another tool"), std::pair(EACCES, "CAP_PERFMON"));
  kernel.refusal = [error = code](const perf_event_attr& attr, EventTarget) {
    return attr.type == PERF_TYPE_SOFTWARE ? 0 : error;
  };
  must(start())->finish();
  REQUIRE(verdicts().size() == 3);
  CHECK_THAT(verdicts()[0].reason, Contains(cause));
  CHECK(verdicts()[2] == SourceVerdict{SourceKind::Timer, true});
}

TEST_CASE_METHOD(Machine, "with --event, the timer never stands in") {
  install({.pmus = {}});
  options.event = "cycles";
  CHECK_THAT(error_of(start()), Contains("no performance counters"));
}

TEST_CASE_METHOD(Machine, "without branch records, samples of the branch counter add up to its total") {
  install(without_branch_records(kGraniteRapids));
  const auto session = must(start());
  CHECK(kernel.sampler().attr.config == PERF_COUNT_HW_BRANCH_INSTRUCTIONS);
  run(10ms, 1'000'000);
  session->step();  // a batch with no sample
  run(1s, 500'000'000);
  for (int sample = 0; sample < 7; ++sample) tick();
  session->finish();
  CHECK(verdicts().back() == SourceVerdict{SourceKind::Counter, true});
  CHECK(counter_weight() == Approx(501e6));
}

TEST_CASE_METHOD(Machine, "branches weigh as many as were taken") {
  install(kGraniteRapids);
  const auto session = must(start());
  double expected = 400e6;
  tick();
  SECTION("when the counter runs throughout") { run(1s, 400'000'000); }
  SECTION("when the counter is multiplexed") { run(1s, 400'000'000, 0.25); }
  SECTION("when it stands still while throttled") {
    run(10ms, 240'000'000);
    kernel.sampler().emit(ThrottleRecord{.time = 1'000'000, .stream_id = 7, .throttled = true});
    kernel.sampler().emit(ThrottleRecord{.time = 5'000'000, .stream_id = 7, .throttled = false});
  }
  SECTION("when samples are lost") {
    run(1s, 400'000'000);
    kernel.sampler().emit(LostRecord{.count = 30, .samples_only = true});
  }
  SECTION("but for those of samples in other code") {
    run(1s, 400'000'000);
    tick({.context = {.pid = 99}, .ip = kCode});
    expected /= 2;
  }
  session->finish();
  CHECK(branch_weight() == Approx(expected));
}

TEST_CASE_METHOD(Machine, "the kernel's share of the weight is its share of the time") {
  FakeCpu cpu = kGraniteRapids;
  cpu.is_root = GENERATE(false, true);
  install(cpu);
  const auto session = must(start());
  CHECK((kernel.sampler().attr.exclude_kernel == 0) == cpu.is_root);
  tick();
  // Half of the branches, but three quarters of the time.
  if (cpu.is_root) tick({.context = {.pid = kPid}, .ip = kCode, .mode = CpuMode::Kernel});
  run(4s, 400'000'000);
  root.write("proc/42/stat", "42 (app) R 1 0 0 0 0 0 0 0 0 0 100 300 0 0\n");
  session->step();
  const auto weights = sink.samples([](const MappedFile& file, FileOffset) { return file.path; });
  CHECK(weights.at("[kernel]").weight / weights.at("/bin/app").weight == Approx(3).epsilon(0.02));
  CHECK(branch_weight() == Approx(cpu.is_root ? 200e6 : 400e6));
}

TEST_CASE_METHOD(Machine, "kernel time in a batch with no user-mode sample is weighed once, at the typical rate") {
  install(kGraniteRapids);
  const auto session = must(start());
  const auto kernel_weight = [&] {
    return sink.samples([](const MappedFile& file, FileOffset) { return file.path; }).at("[kernel]").weight;
  };
  run(110ms, 2'000'000);
  root.write("proc/42/stat", "42 (app) R 1 0 0 0 0 0 0 0 0 0 1 10 0 0\n");
  session->step();
  const double first = kernel_weight();
  CHECK(first * nanoseconds_per(PeriodUnit::TakenBranches) == Approx(100e6));

  tick();
  run(110ms, 2'000'000);
  root.write("proc/42/stat", "42 (app) R 1 0 0 0 0 0 0 0 0 0 2 20 0 0\n");
  session->step();
  CHECK(kernel_weight() - first == Approx(20e6));  // 100 ms, at user mode's 4 million branches in 20 ms
}

TEST_CASE_METHOD(Machine, "an excluded process's kernel time does not add to that of the others") {
  install(kGraniteRapids);
  options.rules.exclude.commands = {"other"};
  const auto session = must(start());
  kernel.tracker().emit(ForkRecord{.pid = 50, .tid = 50, .parent_pid = kPid, .parent_tid = kPid});
  kernel.tracker().emit(CommRecord{.pid = 50, .tid = 50, .name = "other"});
  tick();
  run(10s, 400'000'000);
  root.write("proc/42/stat", "42 (app) R 1 0 0 0 0 0 0 0 0 0 100 100 0 0\n");
  root.write("proc/50/stat", "50 (other) R 42 0 0 0 0 0 0 0 0 0 0 800 0 0\n");
  session->step();
  const auto weights = sink.samples([](const MappedFile& file, FileOffset) { return file.path; });
  CHECK(weights.at("[kernel]").weight == Approx(weights.at("/bin/app").weight));
}

TEST_CASE_METHOD(Machine, "the period follows the targets' rate of branches") {
  install(kGraniteRapids);
  const auto session = must(start());
  // A tick is taken to cost 60 us, so 0.8% allows one in 7.5 ms.
  for (const double per_nanosecond : {0.2, 1.5, 0.4}) {
    run(10s, static_cast<std::uint64_t>(per_nanosecond * 10e9));
    tick();
    session->step();
    CHECK(static_cast<double>(kernel.sampler().period) == Approx(6.67e6 * per_nanosecond).epsilon(0.15));
  }
}

TEST_CASE_METHOD(Machine, "on the whole machine, idle time does not lower the rate") {
  install(kGraniteRapids);
  root.write("proc/stat", "cpu  0 0 0 0 0 0 0 0\n");
  const auto session = must(Session::start(host, options, must(Scope::of(host.system, {}, {})), sink));
  root.write("proc/stat", "cpu  1000 0 0 19000 0 0 0 0\n");  // busy for 10 s
  for (const int cpu : {0, 1}) kernel.sampler(cpu).time_enabled = kernel.sampler(cpu).time_running = 100'000'000'000;
  kernel.sampler().count = 10'000'000'000;
  tick();
  session->step();
  CHECK(static_cast<double>(kernel.sampler().period) == Approx(6.67e6).epsilon(0.15));
  CHECK(branch_weight() == Approx(10e9));
}

TEST_CASE_METHOD(Machine, "hardware that delivers nothing is replaced, and the reason is kept") {
  install(kGraniteRapids);
  const auto session = must(start());
  std::string cause = "hypervisor may be withholding";
  SECTION("a counter that stands still") { run(2s, 0); }
  SECTION("a counter that never interrupts") { run(2s, 1'000'000'000); }
  SECTION("a counter that is never scheduled") {
    run(2s, 1'000'000'000, 0);
    cause = "hold all the counters";
  }
  session->step();
  REQUIRE(verdicts().size() == 2);
  CHECK_FALSE(verdicts()[0].usable);
  CHECK_THAT(verdicts()[0].reason, Contains(cause));
  CHECK_THAT(log.text(), Contains("from the hardware source to the counter source") && Contains(cause));
}

TEST_CASE_METHOD(Machine, "interrupts with empty branch records are kept as plain samples, and prove nothing") {
  install(kGraniteRapids);
  const auto session = must(start());
  run(2s, 1'000'000'000);
  Sample zeros = empty_sample();
  zeros.branches.resize(16);
  tick(zeros);
  tick(empty_sample());
  session->step();
  run(1s, 300'000'000);
  tick(empty_sample());
  session->finish();
  CHECK_THAT(verdicts().at(0).reason, Contains("2 interrupts came with empty branch records"));
  CHECK(verdicts().at(1) == SourceVerdict{SourceKind::Counter, true});
  CHECK(weight_of(SourceKind::Hardware, &EvidenceGroup::ticks) == 0);
  CHECK(counter_weight() == Approx(1.3e9));
}

TEST_CASE_METHOD(Machine, "hardware is kept while its target") {
  install(kGraniteRapids);
  const auto session = must(start());
  SECTION("sleeps") { run(1ms, 1000); }
  SECTION("runs in the kernel") { run(60s, 100'000); }
  for (int step = 0; step < 10; ++step) session->step();
  session->finish();
  CHECK(verdicts() == std::vector<SourceVerdict>{{SourceKind::Hardware, true}});
  CHECK(log.text().empty());
}

TEST_CASE_METHOD(Machine, "a silent last source warns once, and is listed as usable again if it delivers") {
  install(kGraniteRapids);
  options.source = GENERATE(SourceKind::Hardware, SourceKind::Timer);
  const auto session = must(start());
  run(5s, 0);
  session->step();
  const std::string warning = log.text();
  CHECK_THAT(warning, Contains("is not delivering") && Contains("5.0 s"));
  run(5s, 0);
  session->step();
  CHECK_FALSE(verdicts().at(0).usable);
  tick();
  session->finish();
  CHECK(verdicts().at(0).usable);
  CHECK(log.text() == warning);
}

TEST_CASE_METHOD(Machine, "silence that shows only at the end is warned of too") {
  install(kGraniteRapids);
  const auto session = must(start());
  run(5s, 0);
  session->finish();
  CHECK_THAT(log.text(), Contains("the hardware source is not delivering"));
  CHECK_FALSE(verdicts().at(0).usable);
}

TEST_CASE_METHOD(Machine, "a source must sample the collector before it is given a command") {
  install(kGraniteRapids);
  add_thread(::getpid(), ::getpid(), "");
  Sample answer = empty_sample();
  kernel.on_enabled = [&](FakeEvent& event) {
    if (event.period != 0) event.emit_sample(answer);
  };
  const auto first_choice = [&] {
    host.sources = without_silent_sources(host, options).sources;
    must(start())->finish();
    return verdicts().back().kind;
  };
  SECTION("with branch records") {
    answer = full_sample();
    CHECK(probe_sources(host).at(0).usable);
    CHECK(first_choice() == SourceKind::Hardware);
  }
  SECTION("with empty ones") {
    CHECK_THAT(probe_sources(host).at(0).reason, Contains("empty branch records"));
    CHECK(first_choice() == SourceKind::Counter);
    CHECK_THAT(verdicts().at(0).reason, Contains("empty branch records"));
  }
  SECTION("with empty ones, when it was asked for") {
    options.source = SourceKind::Hardware;
    options.command = {"touch", root / "ran"};
    CHECK_THAT(error_of(collect(host, options, sink)), Contains("empty branch records"));
    CHECK_FALSE(std::filesystem::exists(root / "ran"));
  }
}

}  // namespace
}  // namespace cfgprof::test
