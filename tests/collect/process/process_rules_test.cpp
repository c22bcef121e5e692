#include "collect/process/process_rules.h"

#include "support/check.h"

namespace cfgprof::test {
namespace {

std::string container_id() { return "3f4a9c1b7d20" + std::string(52, 'e'); }
constexpr const char* kPod = "0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41";
constexpr const char* kPodSlice = "kubepods-burstable-pod0f6b1c52_7d1e_4a0b_9c3d_2e5f8a7b6c41.slice";

Labels labels_of(const std::string& path) {
  return Placement::of(fmt::format(fmt::runtime(path), container_id())).labels;
}

TEST_CASE("a cgroup's path names its unit, container and pod") {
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

}  // namespace
}  // namespace cfgprof::test
