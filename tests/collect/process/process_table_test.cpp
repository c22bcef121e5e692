#include <rapidcheck.h>

#include "collect/process/cgroup.h"
#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using namespace std::chrono_literals;

MapRecord map(pid_t pid, std::string_view path) {
  return {.pid = pid, .range = {RuntimeAddress{0x1000}, RuntimeAddress{0x2000}}, .path = path};
}

std::string path_at(const Process& process, std::uint64_t address = 0x1000) {
  const Mapping* mapping = process.space->find(RuntimeAddress{address});
  return mapping == nullptr ? "nothing" : mapping->code->path;
}

TEST_CASE("each address shows the last mapping that covered it") {
  CHECK(rc::check([] {
    constexpr std::uint64_t kSize = 24;
    const auto address = rc::gen::resize(100, rc::gen::inRange<std::uint64_t>(0, kSize));
    AddressSpace space;
    std::vector<std::uint64_t> offsets(kSize);  // zero where nothing is mapped
    for (std::uint64_t base = 100; base < 900; base += 100) {
      const std::uint64_t start = *address;
      const std::uint64_t end = *address;
      space.add({{RuntimeAddress{start}, RuntimeAddress{end}}, FileOffset{base}});
      for (std::uint64_t at = start; at < end; ++at) offsets[at] = base + at - start;
    }
    for (std::uint64_t at = 0; at < kSize; ++at) {
      const Mapping* found = space.find(RuntimeAddress{at});
      RC_ASSERT((found == nullptr ? 0 : raw(found->offset_of(RuntimeAddress{at}))) == offsets[at]);
    }
  }));
}

TEST_CASE("a child starts with its parent's mappings, and they part at a change or an exec") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(ForkRecord{.pid = 2, .tid = 2, .parent_pid = 1});
  table.apply(map(1, "/b"));
  CHECK(path_at(table.get(1)) == "/b");
  CHECK(path_at(table.get(2)) == "/a");
  table.apply(CommRecord{.pid = 2, .tid = 2, .name = "new", .is_exec = true});
  CHECK(path_at(table.get(2)) == "nothing");
  CHECK(table.get(2).command == "new");
  CHECK(table.get(2).parent == 1);
}

TEST_CASE("a process lasts until its last thread ends") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(ForkRecord{.pid = 1, .tid = 5, .parent_pid = 1});
  table.apply(ExitRecord{.pid = 1, .tid = 1});
  table.apply(ExitRecord{.pid = 1, .tid = 1});
  CHECK(path_at(table.get(1)) == "/a");
  table.apply(ExitRecord{.pid = 1, .tid = 5});
  CHECK(table.size() == 0);
}

TEST_CASE("a process whose exit went unseen is forgotten at the second sweep") {
  ProcessTable table;
  table.apply(map(1, "/a"));
  table.apply(map(2, "/a"));
  const auto exists = [](pid_t pid) { return pid == 1; };
  table.sweep(exists);
  CHECK(table.size() == 2);
  table.sweep(exists);
  CHECK(table.pids() == std::vector{1});
}

TEST_CASE("a process is read from /proc, odd names and an ended main thread included") {
  const FakeMachine machine;
  machine.add_thread(7, 7, "");
  machine.add_thread(7, 8,
                     "1000-2000 r-xp 00003000 fe:01 99   /opt/my app (deleted)\n"
                     "2000-3000 rw-p 00000000 fe:01 99   /opt/data\n"
                     "3000-4000 rwxp 00000000 00:00 0 \n",
                     "a) S 9 (b");
  const Process process = must(machine.host.system.read_process(7));
  CHECK(process.command == "a) S 9 (b");
  CHECK(process.parent == 1);
  CHECK(process.threads == std::set{8});
  CHECK(path_at(process) == "/opt/my app");
  CHECK(path_at(process, 0x2000) == "nothing");
  CHECK(path_at(process, 0x3000) == "[anonymous]");
  CHECK_FALSE(machine.host.system.read_process(9).has_value());
}

TEST_CASE("the list of CPUs may have gaps") {
  const FakeMachine machine;
  machine.root.write("sys/devices/system/cpu/online", "0-2,5,8-9\n");
  CHECK(must(machine.host.system.online_cpus()) == std::vector{0, 1, 2, 5, 8, 9});
}

TEST_CASE("a cgroup is found in the hierarchy that has perf_event") {
  const FakeMachine machine;
  const std::string root = real_path(machine.root.path());
  machine.root.write("proc/self/mountinfo", fmt::format("30 1 0:26 / {0}/v2 rw shared:9 - cgroup2 cgroup2 rw\n"
                                                        "31 1 0:27 / {0}/v1 rw - cgroup cgroup rw,perf_event\n",
                                                        root));
  const bool unified = GENERATE(true, false);
  machine.root.write("proc/self/cgroup", unified ? "1:cpu:/x\n0::/web\n" : "2:perf_event:/web\n0::/x\n");
  const std::string folder = root + (unified ? "/v2/web" : "/v1/web");
  machine.root.write(folder + "/cgroup.procs", "5\n");
  machine.root.write(folder + "/worker/cgroup.procs", "6\n");
  const CgroupTree tree = must(CgroupTree::find(machine.host.system));
  CHECK(tree.own() == folder);
  CHECK(must(tree.resolve("/web")) == folder);
  CHECK(must(tree.resolve(folder + "/")) == folder);
  CHECK(cgroup_members(folder) == std::vector{5, 6});
  CHECK_THAT(error_of(tree.resolve("/missing")), Catch::Contains("not a cgroup"));
}

constexpr Nanoseconds kTickCost = 30us;

/// Runs the governor for some seconds, and returns the overhead that its periods really caused.
double overhead_under(Governor& governor, int seconds, double busy_cpus, double collector_share) {
  const auto scaled = [](Nanoseconds time, double by) { return std::chrono::duration_cast<Nanoseconds>(time * by); };
  const Nanoseconds cpu = scaled(1s, busy_cpus);
  Nanoseconds added{};
  for (int second = 0; second < seconds; ++second) {
    const Nanoseconds period = governor.period(kTickCost);
    const std::int64_t ticks = cpu / period;
    const Usage usage{.elapsed = 1s,
                      .target_cpu = cpu,
                      .collector_cpu = scaled(cpu, collector_share) + scaled(1s, Governor::kIdleAllowance),
                      .samples = static_cast<std::uint64_t>(ticks),
                      .sampled_cpu = ticks * period};
    governor.account(usage, kTickCost);
    added += ticks * kTickCost + scaled(cpu, collector_share);
  }
  return static_cast<double>(added.count()) / static_cast<double>((seconds * cpu).count());
}

TEST_CASE("the governor settles at four fifths of the budget") {
  const double budget = GENERATE(0.002, 0.01, 0.02);
  const double busy_cpus = GENERATE(1.0, 8.0, 256.0);
  const double collector_part = GENERATE(0.0, 0.25, 0.6);
  CAPTURE(budget, busy_cpus, collector_part);
  Governor governor(budget);
  overhead_under(governor, 600, busy_cpus, collector_part * budget);
  CHECK(overhead_under(governor, 100, busy_cpus, collector_part * budget) == Approx(0.8 * budget).epsilon(0.02));
}

TEST_CASE("start-up is free once, and a later lump of work is paid back") {
  Governor governor(0.01);
  const Nanoseconds usual = governor.period(kTickCost);
  governor.account({.collector_cpu = Governor::kStartUpAllowance}, kTickCost);
  CHECK(governor.period(kTickCost) == usual);
  governor.account({.elapsed = 1h}, kTickCost);  // which saves nothing up
  governor.account({.collector_cpu = 200ms}, kTickCost);
  CHECK(governor.period(kTickCost) < 1.5 * usual);
  CHECK(overhead_under(governor, 250, 1, 0) == Approx(0.008 - 0.2 / 250).epsilon(0.01));
}

TEST_CASE("a head start lasts until a second has been added, and leaves no debt") {
  constexpr Nanoseconds kDearTick = 160us;  // as with look-ahead, so that the shortest period is no limit
  const double busy_cpus = GENERATE(0.5, 1.0, 4.0);
  CAPTURE(busy_cpus);
  const Nanoseconds settled = Governor(0.01).period(kDearTick);
  Governor governor(0.01, true);
  CHECK(governor.period(kDearTick) == Governor(0.1).period(kDearTick));

  const auto cpu = std::chrono::duration_cast<Nanoseconds>(100ms * busy_cpus);
  Nanoseconds added{};
  Nanoseconds used{};
  while (governor.period(kDearTick) < settled / 2 && used < 1min) {
    const Nanoseconds period = governor.period(kDearTick);
    const auto ticks = static_cast<std::uint64_t>(cpu / period);
    added += governor.account({.elapsed = 100ms,
                               .target_cpu = cpu,
                               .collector_cpu = cpu / 50,
                               .samples = ticks,
                               .sampled_cpu = ticks * period},
                              kDearTick);
    used += cpu;
  }
  CHECK((added >= 1s && added < 1050ms));
  CHECK((used > 9s && used < 13s));
  CHECK(governor.period(kDearTick) == settled);
}

TEST_CASE("the period keeps within its limits") {
  CHECK(Governor(1).period(kTickCost) == Governor::kMinPeriod);
  CHECK(Governor(1e-12).period(kTickCost) == Governor::kMaxPeriod);
}

}  // namespace
}  // namespace cfgprof::test
