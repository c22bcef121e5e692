#include "collect/kubernetes/pod_logs.h"

#include "support/captured_log.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

struct KubeletLogs {
  static constexpr const char* kUid = "0f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41";

  void add(const std::string& uid, const std::string& pod, const std::string& container, const std::string& id) const {
    root.write(fmt::format("var/log/pods/shop_{}_{}/{}/0.log", pod, uid, container), "");
    root.write("var/log/containers/" + fmt::format("{}_shop_{}-{}", pod, container, id).substr(0, 251) + ".log", "");
  }
  [[nodiscard]] PodNames names_in(const std::string& cgroup) const {
    Placement place = Placement::of(cgroup);
    PodLogs(system, "node-1").add_names(place);
    return must(place.names);
  }

  TempDir root;
  SystemFiles system{root.path()};
  std::string server = std::string(64, 'a');
  std::string sidecar = std::string(64, 'b');
};

TEST_CASE_METHOD(KubeletLogs, "names are found under each runtime, cgroup driver and class of service") {
  add(kUid, "api-5dd5756b68-4xk9z", "web-server", server);
  add(kUid, "api-5dd5756b68-4xk9z", "proxy", sidecar);
  add("1f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41", "api-5dd5756b68-4xk9z", "earlier", std::string(64, 'c'));
  const char* path =
      GENERATE("/kubepods/besteffort/pod{0}/{2}", "/kubepods/pod{0}/{2}", "/kubepods/burstable/pod{0}/crio-{2}",
               "/kubepods.slice/kubepods-pod{1}.slice/cri-containerd-{2}.scope",
               "/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod{1}.slice/docker-{2}.scope",
               "/kubepods.slice/kubepods-pod{1}.slice/crio-{2}.scope/container",
               "/system.slice/containerd.service/kubepods-pod{1}.slice:cri-containerd:{2}",
               // A container may make cgroups of any name below its own.
               "/kubepods/pod{0}/{2}/kubepods/pod1f6b1c52-7d1e-4a0b-9c3d-2e5f8a7b6c41/{3}");
  const PodNames names =
      names_in(fmt::format(fmt::runtime(path), kUid, "0f6b1c52_7d1e_4a0b_9c3d_2e5f8a7b6c41", server, sidecar));
  CHECK(std::tie(names.name_space, names.workload, names.pod, names.container) ==
        std::tuple("shop", "api", "api-5dd5756b68-4xk9z", "web-server"));
}

TEST_CASE_METHOD(KubeletLogs, "a static pod's workload lacks the node's name") {
  const std::string hash(32, 'f');
  add(hash, "etcd-node-1", "etcd", server);
  CHECK(names_in(fmt::format("/kubepods/burstable/pod{}/{}", hash, server)).workload == "etcd");
}

TEST_CASE_METHOD(KubeletLogs, "a link whose name the kubelet cut still names its container") {
  add(kUid, std::string(200, 'p'), "server", server);
  CHECK(names_in(fmt::format("/kubepods/pod{}/{}", kUid, server)).container == "server");
}

TEST_CASE_METHOD(KubeletLogs, "without the folder of links a pod has its names, and the log says what is missing") {
  root.write(fmt::format("var/log/pods/shop_api-0_{}/server/0.log", kUid), "");
  const CapturedLog log;
  const PodNames names = names_in(fmt::format("/kubepods/pod{}/{}", kUid, server));
  CHECK(std::tie(names.pod, names.container) == std::tuple("api-0", ""));
  CHECK_THAT(log.text(), Catch::Contains("var/log/containers is missing"));
}

}  // namespace
}  // namespace cfgprof::test
