#include "collect/session/surroundings.h"

#include <filesystem>

#include "fakes/fake_machine.h"
#include "support/captured_log.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;

struct Container : FakeMachine {
  Container() {
    set_capabilities(~std::uint64_t{0});
    root.write("proc/self/cgroup", "0::/\n");
    root.write("proc/1/cgroup", "0::/init.scope\n");
  }
  void set_capabilities(std::uint64_t held) const {
    root.write("proc/self/status", fmt::format("Uid:\t0\t0\t0\t0\nCapEff:\t{:016x}\n", held));
  }
  [[nodiscard]] std::string warnings() const {
    const CapturedLog log;
    must(check_surroundings(host, options));
    return log.text();
  }
};

TEST_CASE_METHOD(Container, "hidden cgroups are refused if a rule needs them, and otherwise warned of") {
  options.rules.exclude.namespaces = {"vault"};
  CHECK(warnings().empty());
  root.write("proc/1/cgroup", "0::/../../init.scope\n");
  CHECK_THAT(error_of(check_surroundings(host, options)), Contains("Mount the host's /sys/fs/cgroup"));
  options.rules.exclude = {.commands = {"gpg"}};
  CHECK_THAT(warnings(), Contains("no unit, container or pod"));
}

TEST_CASE_METHOD(Container, "a pid namespace is warned of only if the whole machine is wanted") {
  const bool is_hosts = GENERATE(true, false);
  std::filesystem::create_directories(root / "proc/self/ns");
  std::filesystem::create_symlink(is_hosts ? "pid:[4026531836]" : "pid:[4026532201]", root / "proc/self/ns/pid");
  CHECK(Contains("hostPID: true").match(warnings()) != is_hosts);
  options.pids = {kPid};
  CHECK(warnings().empty());
}

TEST_CASE_METHOD(Container, "root is told which capability it lacks") {
  set_capabilities(std::uint64_t{1} << 1);
  CHECK_THAT(warnings(), Contains("without CAP_SYS_PTRACE and CAP_CHECKPOINT_RESTORE."));
  kernel.refusal = [](const perf_event_attr&, EventTarget) { return EACCES; };
  CHECK_THAT(error_of(check_surroundings(host, options)), Contains("without CAP_PERFMON"));
  set_capabilities(std::uint64_t{1} << 38);
  CHECK_THAT(error_of(check_surroundings(host, options)), Contains("seccomp"));
  set_paranoid(3);
  CHECK_THAT(error_of(check_surroundings(host, options)), Contains("without CAP_SYS_ADMIN"));
}

}  // namespace
}  // namespace cfgprof::test
