#include <sys/stat.h>

#include "fakes/fake_machine.h"
#include "support/check.h"

namespace cfgprof::test {
namespace {

std::string container_id() { return "3f4a9c1b7d20" + std::string(52, 'e'); }
constexpr const char* kPod = "0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41";
constexpr const char* kPodSlice = "kubepods-burstable-pod0f6b1c52_7d1e_4a0b_9c3d_2e5f8a7b6c41.slice";

Labels labels_of(const std::string& path) {
  return Placement::of(fmt::format(fmt::runtime(path), container_id())).labels;
}

TEST_CASE("a cgroup's path tells its unit, container and pod") {
  CHECK(labels_of("/").empty());
  CHECK(labels_of("/system.slice/podman.service/worker") == Labels{{"unit", "podman.service"}});
  CHECK(labels_of("/user.slice/user@1000.service/app.slice/a.scope") == Labels{{"unit", "a.scope"}});
  CHECK(labels_of("/lxc.payload.web/system.slice/cron.service") == Labels{{"container", "web"}});
  CHECK_FALSE(labels_of("/machine.slice/libpod-conmon-{}.scope").contains("container"));
  for (const char* path : {"/docker/{}", "/system.slice/docker-{}.scope", "/machine.slice/libpod-{}.scope/container"}) {
    CHECK(labels_of(path) == Labels{{"container", "3f4a9c1b7d20"}});
  }
  const Labels in_pod{{"container", "3f4a9c1b7d20"}, {"pod", kPod}};
  CHECK(labels_of(fmt::format("/kubepods/burstable/pod{}/{{}}", kPod)) == in_pod);
  CHECK(labels_of(fmt::format("/kubepods.slice/{}/crio-{{}}.scope", kPodSlice)) == in_pod);
  CHECK(labels_of(fmt::format("/system.slice/{}:cri-containerd:{{}}", kPodSlice)) == in_pod);
}

TEST_CASE("patterns match names as people write them") {
  const Placement place = Placement::of(fmt::format("/a.slice/b\\x2dc.service/pod{}/{}", kPod, container_id()));
  const auto matches = [&](const ProcessPatterns& patterns) { return patterns.match(place, "a-very-long-nam"); };
  for (const char* unit : {"a.slice", "b\\x2dc.service", "b\\x2dc", "b\\x2d*"}) CHECK(matches({.units = {unit}}));
  for (const char* path : {"/", "/a.slice", "/a.slice/", "/*/b*.service"}) CHECK(matches({.cgroups = {path}}));
  for (const char* name : {"a-very-long-name-indeed", "a-*"}) CHECK(matches({.commands = {"other", name}}));
  CHECK(matches({.containers = {container_id()}}));
  CHECK(matches({.pods = {"*"}}));
  CHECK_FALSE(matches({.units = {"a", "b"}, .containers = {"4*"}, .cgroups = {"/a"}, .commands = {"a-very"}}));
  CHECK_FALSE(ProcessPatterns{.containers = {"*"}, .pods = {"*"}}.match(Placement::of("/a.service"), "a"));
}

TEST_CASE("exclusion wins, and holds for what cannot be identified") {
  const Placement web = Placement::of("/web.service");
  const ProcessRules rules{.include = {.units = {"web"}}, .exclude = {.commands = {"gpg"}}};
  CHECK(rules.admit(web, "nginx"));
  CHECK_FALSE(rules.admit(web, "gpg"));
  CHECK_FALSE(rules.admit(web, ""));
  CHECK_FALSE(rules.admit(Placement::of("/other.service"), "nginx"));
  CHECK_FALSE(ProcessRules{.exclude = {.units = {"vault"}}}.admit({}, "nginx"));
  CHECK(ProcessRules{.exclude = {.commands = {"gpg"}}}.admit({}, "nginx"));
}

struct CgroupMachine : FakeMachine {
  CgroupMachine() {
    root.write("proc/self/cgroup", "0::/\n");
    root.write("proc/self/mountinfo", fmt::format("1 0 0:1 / {} rw - cgroup2 cgroup2 rw\n", root / "cgroup"));
    root.write("proc/42/cgroup", "0::/web.service\n");
    options.attributed = true;
  }

  [[nodiscard]] std::uint64_t make_cgroup(const std::string& name) const {
    root.write("cgroup/" + name + "/cgroup.procs", "");
    struct stat status{};
    REQUIRE(::stat((root / ("cgroup/" + name)).c_str(), &status) == 0);
    return status.st_ino;
  }
  void tick(std::uint64_t cgroup) const {
    kernel.sampler().emit_sample({.context = {.pid = kPid, .tid = kPid}, .ip = kCode, .cgroup = cgroup});
  }
  [[nodiscard]] NamedCounts units() const {
    NamedCounts counts;
    for (const CollectedBatch& each : sink.batches) {
      for (const EvidenceGroup& group : each.batch.evidence.groups) {
        counts[group.labels.contains("unit") ? group.labels.at("unit") : "none"] += group.ticks.at(0).tally.count;
      }
    }
    return counts;
  }
};

TEST_CASE_METHOD(CgroupMachine, "a sample goes to the cgroup that it was taken in, though the process has left it") {
  const auto session = must(start());
  tick(make_cgroup("earlier.service"));
  tick(make_cgroup("web.service"));
  tick(0);  // from a kernel that does not say
  tick(1);  // since removed
  session->finish();
  CHECK(units() == NamedCounts{{"earlier.service", 1}, {"web.service", 2}, {"none", 1}});
}

TEST_CASE_METHOD(CgroupMachine, "under cgroup v1 the unit comes from systemd's hierarchy") {
  root.write("proc/42/cgroup", "3:cpu:/other\n1:name=systemd:/old.service\n0::/\n");
  const auto session = must(start());
  tick(0);
  session->finish();
  CHECK(units() == NamedCounts{{"old.service", 1}});
}

TEST_CASE_METHOD(CgroupMachine, "an excluded sample is counted, and its file is left alone") {
  options.rules.exclude.units = {"web"};
  const auto session = must(start());
  tick(make_cgroup("web.service"));
  session->finish();
  CHECK(sink.totals.dropped == NamedCounts{{"excluded", 1}});
  CHECK(sink.batches.back().files.empty());
}

TEST_CASE_METHOD(FakeMachine, "a session is outdated once a CPU has come") {
  const bool comes = GENERATE(false, true);
  const auto session = must(start());
  if (comes) root.write("sys/devices/system/cpu/online", "0-2\n");
  session->step();
  CHECK(session->is_outdated() == comes);
}

}  // namespace
}  // namespace cfgprof::test
