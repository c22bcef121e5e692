#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "collect/perf/attr.h"
#include "collect/process/cgroup.h"
#include "collect/session/host.h"
#include "programs.h"
#include "support/paths.h"

namespace cfgprof::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

struct Live : Programs {
  Live() : Programs(GENERATE(from_range(kLiveSources))) {}

  /// Without root, the cases for root are left out, and the tests that need it say so.
  [[nodiscard]] std::vector<User> users() const {
    if (source == SourceKind::Lookahead) return {User::Root};
    return can_sample_as(User::Root) ? std::vector{User::Root, User::Ordinary} : std::vector{User::Ordinary};
  }
};

#define FOR_EACH_USER(user)                            \
  const User user = GENERATE_REF(from_range(users())); \
  CAPTURE(source, user);                               \
  SKIP_UNLESS_USABLE(source, user)

TEST_CASE_METHOD(Live, "threads are sampled") {
  FOR_EACH_USER(user);
  check_shares(record(user, {a, "spin", "100", "threads", "3", "plugin", plugin_a, "100"}),
               {{"target_a", 0.25}, {"plugin_a", 0.75}});
}

TEST_CASE_METHOD(Live, "a fork and an exec at one fixed address keep their programs apart") {
  FOR_EACH_USER(user);
  check_shares(record(user, {a, "spin", "100", "fork", "spin", "200", "exec", b, "spin", "100"}),
               {{"target_a", 0.75}, {"target_b", 0.25}});
}

TEST_CASE_METHOD(Live, "libraries that take turns at one address each get their own samples") {
  FOR_EACH_USER(user);
  check_shares(record(user, {a, "plugin", plugin_a, "100", "plugin", plugin_b, "100", "plugin", plugin_a, "200"}),
               {{"plugin_a", 0.75}, {"plugin_b", 0.25}});
}

TEST_CASE_METHOD(Live, "a binary that is replaced while it runs keeps its own code") {
  FOR_EACH_USER(user);
  const Target old_build(user, {a, "wait", "spin", "300"});
  fs::rename(b, a);
  const Target new_build(user, {a, "wait", "spin", "100"});
  Collection collection(user, {.source = source, .pids = {old_build.pid(), new_build.pid()}});
  old_build.resume();
  new_build.resume();
  check_shares(collection.findings(), {{"target_a", 0.75}, {"target_b", 0.25}});
}

TEST_CASE_METHOD(Live, "a worker is sampled after the main thread has ended") {
  FOR_EACH_USER(user);
  const bool ended_first = GENERATE(true, false);
  CAPTURE(ended_first);
  const Target target(user, {a, ended_first ? "leave" : "wait", ended_first ? "wait" : "leave", "spin", "100", "plugin",
                             plugin_a, "300"});
  Collection collection(user, {.source = source, .pids = {target.pid()}});
  target.resume();
  check_shares(collection.findings(), {{"target_a", 0.25}, {"plugin_a", 0.75}});
}

TEST_CASE_METHOD(Live, "a target in a mount namespace of its own is read through that") {
  SKIP_UNLESS_USABLE(source, User::Root);
  check_shares(record(User::Root, {a, "bind", b, a, "exec", a, "spin", "400"}), {{"target_a", 0}, {"target_b", 1}});
}

TEST_CASE_METHOD(Live, "thousands of processes shorter than a period get their share") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const Findings found = record(User::Root, {a, "spin", "400", "many", "2000", b});
  check_shares(found, {});
  // They compute for 800 ms, and each overruns by up to one turn of its loop.
  CHECK(found.share("target_b") / found.share("target_a") == Approx(2.3).margin(1));
  if (source == SourceKind::Lookahead) CHECK(found.traced_share("target_b") >= 0.9 * found.share("target_b"));
}

TEST_CASE_METHOD(Live, "a parent that forks in every period keeps its share") {
  FOR_EACH_USER(user);
  const bool born_later = GENERATE(false, true);
  CAPTURE(born_later);
  std::vector<std::string> command{a, "wait", "brood", "1000", "plugin", plugin_a, "350"};
  if (born_later) command.insert(command.begin() + 2, "fork");
  const Target target(user, command);
  Collection collection(user, {.source = source, .pids = {target.pid()}});
  target.resume();
  check_shares(collection.findings(), {{"target_a", 0.5}, {"plugin_a", 0.5}});
}

TEST_CASE_METHOD(Live, "time in the kernel is sampled or counted, also that of children") {
  FOR_EACH_USER(user);
  const Findings found = record(user, {a, "spin", "300", "kernel", "300", "fork", "kernel", "300"});
  CAPTURE(found.weights);
  CHECK(found.seconds("target_a") == Approx(0.3).margin(0.1));
  CHECK(found.seconds("[kernel]") == Approx(0.6).margin(0.15));
  CHECK(found.seconds("[unsampled]") == 0);
}

TEST_CASE_METHOD(Live, "the short threads of a running process are sampled or counted, and its neighbour is not") {
  FOR_EACH_USER(user);
  Target target(user, {a, "wait", "brief", "3000", "0.4", "wait"});
  Target neighbour(user, {b, "wait", "spin", "600"});
  const SystemFiles system = Host::real().system;
  const std::string home = CgroupPaths(system).of(target.pid());
  const CgroupTree tree = must(CgroupTree::find(system));
  const bool can_move = user == User::Root && check_can_nest_in(tree.own());

  Collection collection(user, {.source = source, .pids = {target.pid()}});
  target.resume();
  neighbour.resume();
  target.await_byte();
  CHECK(CgroupPaths(system).of(neighbour.pid()) == home);
  collection.stop();
  const Findings found = collection.findings();
  CAPTURE(found.weights);
  CHECK(CgroupPaths(system).of(target.pid()) == home);
  CHECK(found.seconds("target_b") == 0);

  double all = 0;
  for (const auto& [build, weight] : found.weights) all += found.seconds(build);
  CAPTURE(found.seconds("target_a"), found.seconds("[kernel]"), found.seconds("[unsampled]"), found.dropped);
  const std::chrono::duration<double> used = system.read_stat(target.pid()).value_or(ProcessStat{}).own.total();
  CHECK(all == Approx(used.count()).epsilon(0.15));
  CHECK(found.seconds(can_move ? "target_a" : "[unsampled]") > 0.8);
}

TEST_CASE_METHOD(Programs, "a process is not left in its temporary cgroup, nor moved back once it is moved out") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const SystemFiles system = Host::real().system;
  const CgroupTree tree = must(CgroupTree::find(system));
  SKIP_UNLESS(check_can_nest_in(tree.own()), Hardware, "this cgroup has limits, so no temporary cgroup is made in it");
  Target target(User::Root, {a, "wait", "brief", "1000000", "0.4"});
  const auto is_moved = [&] { return tree.folder_of(system, target.pid()) != tree.own(); };
  const auto start_recording = [&] {
    return must(Subprocess::start({.arguments = {build_path("cfgprof"), "record", "--source", "timer", "--db",
                                                 folder / "test.db", "--pid", std::to_string(target.pid())}}));
  };
  target.resume();

  SECTION("after a hang-up, or a kill and another run") {
    Subprocess killed = start_recording();
    REQUIRE(eventually(is_moved));
    killed.signal(SIGKILL);
    CHECK(killed.wait(60s) == 128 + SIGKILL);
    Subprocess hung_up = start_recording();
    const std::string own = fmt::format("{}/cfgprof-{}", tree.own(), hung_up.pid());
    REQUIRE(eventually([&] { return tree.folder_of(system, target.pid()) == own; }));
    hung_up.signal(SIGHUP);
    CHECK(hung_up.wait(60s) == 0);
    CHECK_FALSE(is_moved());
  }
  SECTION("when its supervisor moves it") {
    Collection collection(User::Root, {.source = source, .pids = {target.pid()}});
    REQUIRE(eventually(is_moved));
    const std::string temporary = tree.folder_of(system, target.pid());
    const TransientCgroup elsewhere = must(TransientCgroup::create(system, must(CgroupTree::find(system)).own()));
    must(elsewhere.admit(target.pid()));
    REQUIRE(eventually([&] { return !fs::exists(temporary); }));
    collection.stop();
    CHECK(collection.findings().error.empty());
    CHECK(tree.folder_of(system, target.pid()) == elsewhere.folder());
  }
}

TEST_CASE_METHOD(Live, "a cgroup is sampled, and nothing outside it") {
  SKIP_UNLESS_USABLE(source, User::Root);
  const SystemFiles system = Host::real().system;
  const TransientCgroup cgroup = must(TransientCgroup::create(system, must(CgroupTree::find(system)).own()));
  Target inside(User::Root, {a, "wait", "spin", "300"});
  Target outside(User::Root, {b, "wait", "spin", "300"});
  must(cgroup.admit(inside.pid()));
  Collection collection(User::Root, {.source = source, .cgroups = {cgroup.folder()}});
  inside.resume();
  outside.resume();
  CHECK(inside.finish().status == 0);
  CHECK(outside.finish().status == 0);
  collection.stop();
  check_shares(collection.findings(), {{"target_a", 1}, {"target_b", 0}});
}

TEST_CASE_METHOD(Live, "a command's status is passed on, and so is SIGTERM") {
  FOR_EACH_USER(user);
  CHECK(record(user, {"sh", "-c", "exit 9"}).status == 9);
  CHECK(record(user, {"sh", "-c", "kill -TERM $PPID; exec sleep 60"}).status == 128 + SIGTERM);
  CHECK_THAT(record(user, {folder / "missing"}).error, Catch::Contains("cannot run"));
}

TEST_CASE_METHOD(Live, "a command's cgroup is removed, by the next run if the collector was killed") {
  SKIP_UNLESS_USABLE(source, User::Root);
  Target killed(User::Root, {build_path("cfgprof"), "record", "--source", std::string(name_of(source)), "--db",
                             folder / "test.db", "--", a, "wait"});
  const std::string parent = must(CgroupTree::find(Host::real().system)).own();
  const std::string abandoned = fmt::format("{}/cfgprof-{}", parent, killed.pid());
  REQUIRE(fs::exists(abandoned));
  ::kill(killed.pid(), SIGKILL);
  CHECK(killed.finish().status == 128 + SIGKILL);
  // A child that it was just starting holds its lock until the exec, and the command takes a moment to exit.
  REQUIRE(eventually([&] {
    return cgroup_members(abandoned).empty() && ::flock(must(open_file(abandoned, O_RDONLY)).get(), LOCK_EX) == 0;
  }));

  const std::string note = folder / "cgroup";
  CHECK(record(User::Root, {"sh", "-c", R"(cd "$0/cfgprof-$PPID" && printf %s "$PWD" >"$1")", parent, note}).status ==
        0);
  CHECK_FALSE(fs::exists(must(read_file(note))));
  CHECK_FALSE(fs::exists(abandoned));
}

/// Sets `ulimit -l` to 0 and fills the kernel's own allowance with the smallest rings, all but `spare` of them.
void use_up_locked_memory(std::size_t spare) {
  const rlimit none{};
  ::setrlimit(RLIMIT_MEMLOCK, &none);
  rlimit files{};
  ::getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &files);
  static std::vector<std::unique_ptr<PerfEvent>> rings;
  for (;;) {
    auto event = running_kernel().open(idle_attr(), {}, -1);
    if (!event || !(*event)->map_ring(1)) break;
    rings.push_back(std::move(*event));
  }
  rings.resize(rings.size() - std::min(spare, rings.size()));
}

TEST_CASE_METHOD(Programs, "with little locked memory the rings shrink, and with none the remedy is named") {
  SKIP_UNLESS(can_sample_as(User::Root) && can_sample_as(User::Ordinary), Privilege, "it takes a user of its own");
  const CollectOptions options{.source = source, .command = {a, "spin", "300"}};
  const std::size_t cpus = must(Host::real().system.online_cpus()).size();
  check_shares(Collection(User::Ordinary, options, [&] { use_up_locked_memory(5 * cpus); }).findings(),
               {{"target_a", 1}});
  CHECK_THAT(Collection(User::Ordinary, options, [] { use_up_locked_memory(0); }).findings().error,
             Catch::Contains("cannot map a buffer") && Catch::Contains("ulimit -l"));
}

std::size_t events_held_by(pid_t pid) {
  const std::string descriptors = fmt::format("/proc/{}/fd", pid);
  return std::ranges::count_if(list_folder(descriptors), [&](const std::string& name) {
    std::error_code closed_meanwhile;
    return fs::read_symlink(fs::path(descriptors) / name, closed_meanwhile) == "anon_inode:[perf_event]";
  });
}

TEST_CASE_METHOD(Live, "a target is unharmed by sampling and by the daemon's death") {
  const User user = users().front();
  SKIP_UNLESS_USABLE(source, user);
  const std::string program = copy("self_check");
  const ProgramOutput alone = Target(user, {program}).finish();
  REQUIRE(alone.status == 7);

  Target target(user, {program});
  const std::string database = folder / "test.db";
  Subprocess daemon = must(Subprocess::start(
      {.arguments = {build_path("cfgprofd"), "--db", database, "--source", std::string(name_of(source)), "--pid",
                     std::to_string(target.pid()), "--flush-interval", "100ms"}}));
  REQUIRE(eventually([&] {
    return must(run_program({build_path("cfgprof"), "top", "--db", database})).out.find("self_check") !=
           std::string::npos;
  }));
  // An event lasts as long as a descriptor of it, so none outlives the daemon if no other process has one.
  CHECK(events_held_by(daemon.pid()) > 0);
  CHECK(events_held_by(target.pid()) == 0);
  const SystemFiles system = Host::real().system;
  for (const pid_t helper : system.children_of(daemon.pid())) {
    CHECK(eventually([&] { return events_held_by(helper) == 0; }));
  }
  daemon.signal(SIGKILL);
  CHECK(daemon.wait(60s) == 128 + SIGKILL);

  const ProgramOutput sampled = target.finish();
  CHECK(sampled.status == alone.status);
  CHECK(sampled.out == alone.out);
}

}  // namespace
}  // namespace cfgprof::test
