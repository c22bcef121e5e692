#include "collect/kubernetes/workload_name.h"

#include "support/check.h"
#include "support/properties.h"

namespace cfgprof::test {
namespace {

TEST_CASE("a workload is its pod's name without the suffixes") {
  const auto [pod, workload] = GENERATE(table<std::string, std::string>({
      {"coredns-5dd5756b68-4xk9z", "coredns"},
      {"redis-7-6b8f9c7d4-qwrtz", "redis-7"},
      {"kube-proxy-m2zlp", "kube-proxy"},
      {"kafka-12", "kafka"},
      {"shard-2-0", "shard-2"},
      {"backup-29981230-8fj2c", "backup"},
      {"train-3-8fj2c", "train"},
      {"backup-29981230-3-8fj2c", "backup"},
      {"migrate-x7k2p-8fj2c", "migrate"},
      {"my-nginx", "my-nginx"},
      {"debug", "debug"},
      {"bcdfg", "bcdfg"},
      {"0", "0"},
  }));
  CHECK(workload_of(pod) == workload);
}

TEST_CASE("a static pod loses its node's name") {
  CHECK(workload_of_static("kube-apiserver-node-1", "Node-1") == "kube-apiserver");
  CHECK(workload_of_static("etcd-ip-10-0-0-1.ec2.internal", "ip-10-0-0-1") == "etcd");
  CHECK(workload_of_static("etcd-node-1", "node-1.example.org") == "etcd");
  CHECK(workload_of_static("a-node-agent-node", "node") == "a-node-agent");
  CHECK(workload_of_static("etcd-node-12", "node-1") == "etcd-node-12");
}

std::string text_from(const std::string& letters, std::size_t length) {
  return *rc::gen::container<std::string>(length, rc::gen::elementOf(letters));
}

std::size_t length_up_to(std::size_t most) { return *rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, most + 1)); }

/// Names a pod as one of Kubernetes' controllers does. The name of a CronJob or a StatefulSet has at most 52 bytes.
std::string random_pod_of(const std::string& workload) {
  const auto generated = [](const std::string& prefix) {
    return prefix.substr(0, 58) + text_from("bcdfghjklmnpqrstvwxz2456789", 5);
  };
  const std::string number = std::to_string(length_up_to(2000));
  switch (length_up_to(workload.size() <= 52 ? 5 : 3)) {
    case 1:
      return generated(workload + '-' + text_from("456789bcdf", 5 + length_up_to(5)) + '-');
    case 2:
      return generated(workload + '-');
    case 3:
      return generated(workload.substr(0, 56 - number.size()) + '-' + number + '-');
    case 4:
      return generated(workload + "-2" + text_from("0123456789", 7) + '-');
    default:
      return workload + '-' + number;
  }
}

TEST_CASE("workloads of generated pods") {
  rc::prop("a name that ends in a word is found, as far as the pod's name holds it", [] {
    const std::string workload = "a" + text_from("abcx-0", length_up_to(61)) + "a";
    const std::string found = workload_of(random_pod_of(workload));
    RC_ASSERT(workload.starts_with(found));
    RC_ASSERT(found.size() >= std::min<std::size_t>(workload.size(), 30));
    if (workload.size() <= 52) RC_ASSERT(found == workload);
  });
  rc::prop("any name is among those that its pods may belong to", [] {
    const std::string workload = "a" + text_from("ab-45", length_up_to(61)) + text_from("ab4", 1);
    const std::string pod = random_pod_of(workload);
    RC_ASSERT(may_belong_to(pod, workload));
    RC_ASSERT_FALSE(may_belong_to(pod, "z" + workload));
  });
}

}  // namespace
}  // namespace cfgprof::test
