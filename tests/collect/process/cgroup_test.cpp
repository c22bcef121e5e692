#include "collect/process/cgroup.h"

#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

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

TEST_CASE("a process is not moved below a cgroup whose limits it might then miss") {
  const TempDir cgroup;
  cgroup.write("cgroup.subtree_control", "\n");
  cgroup.write("cpu.max", "max 100000\n");
  CHECK(check_can_nest_in(cgroup / "."));
  const auto [file, text, cause] = GENERATE(
      table<std::string, std::string, std::string>({{"cpu.max", "50000 100000\n", "cpu.max"},
                                                    {"memory.max", "1073741824\n", "memory.max"},
                                                    {"cgroup.subtree_control", "cpu memory\n", "scheduled apart"}}));
  cgroup.write(file, text);
  CHECK_THAT(error_of(check_can_nest_in(cgroup / ".")), Catch::Contains(cause));
}

}  // namespace
}  // namespace cfgprof::test
