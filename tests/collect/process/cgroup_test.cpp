#include "collect/process/cgroup.h"

#include <unistd.h>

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

/// We run in the cgroup /pods/own/box, which is the root of our namespace.
struct InCgroupNamespace : FakeMachine {
  InCgroupNamespace() {
    root.write("proc/self/cgroup", "0::/\n");
    root.write("host/pods/other/box/cgroup.procs", "7\n");
    root.write("host/pods/own/box/cgroup.procs", fmt::format("{}\n", ::getpid()));
    root.write("host/pods/third/box/cgroup.procs", "8\n");
    root.write("proc/1/cgroup", "0::/../../../init.scope\n");
  }
  void mount(const std::string& cgroup, const std::string& folder, const std::string& type = "cgroup2 cgroup2 rw") {
    mounts += fmt::format("1 0 0:1 {} {} ro - {}\n", cgroup, root / folder, type);
    root.write("proc/self/mountinfo", mounts);
  }
  [[nodiscard]] std::string true_path(const std::string& memberships) const {
    root.write("proc/42/cgroup", memberships);
    return CgroupPaths(host.system).of(kPid);
  }

  std::string mounts;
};

TEST_CASE_METHOD(InCgroupNamespace, "the host's mount gives true paths in a cgroup namespace") {
  mount("/", GENERATE("host", "runtime"));  // the runtime's own mount, covered or not
  mount("/../../..", "host");
  CHECK(true_path("0::/") == "/pods/own/box");
  CHECK(true_path("0::/inner") == "/pods/own/box/inner");
  CHECK(true_path("0::/..") == "/pods/own");
  CHECK(true_path("0::/../..odd") == "/pods/own/..odd");
  CHECK(true_path("0::/../../other/box") == "/pods/other/box");
  CHECK(true_path("0::/../../..") == "/");
  CHECK_FALSE(CgroupPaths(host.system).are_hidden());
  const CgroupTree tree = must(CgroupTree::find(host.system));
  CHECK(tree.own() == root / "host/pods/own/box");
  CHECK(tree.list().at(tree.id_of("/pods/other/box")) == "/pods/other/box");
}

TEST_CASE_METHOD(InCgroupNamespace, "so does systemd's hierarchy under cgroup v1") {
  root.write("proc/self/cgroup", "2:cpu:/\n1:name=systemd:/\n0::/\n");
  mount("/../../..", "host", "cgroup cgroup rw,xattr,name=systemd");
  CHECK(true_path("2:cpu:/../x\n1:name=systemd:/../../../a.service\n0::/../y\n") == "/a.service");
}

TEST_CASE_METHOD(InCgroupNamespace, "without the host's mount no path outside the namespace is guessed") {
  SECTION("the runtime's own") { mount("/", "host/pods/own/box"); }
  SECTION("a part of the host's") { mount("/../..", "host/pods"); }
  SECTION("one that has been covered") {
    mount("/../../..", "host");
    mount("/", "host");
  }
  CHECK(true_path("0::/../../../a.service").empty());
  CHECK(CgroupPaths(host.system).are_hidden());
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
