#include "collect/process/placement.h"

#include <array>
#include <optional>

#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::size_t kWholeIdDigits = 64;
constexpr std::array<std::string_view, 6> kUnitTypes{".service", ".scope", ".slice", ".socket", ".mount", ".swap"};

bool is_container_id(std::string_view text) {
  return text.size() == kWholeIdDigits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Finds the container in a cgroup's name: "ID", "docker-ID.scope", "cri-containerd-ID.scope",
/// "SLICE:cri-containerd:ID" or "lxc.payload.NAME".
std::optional<std::string> container_in(std::string_view name) {
  constexpr std::string_view kLxc = "lxc.payload.";
  if (name.starts_with(kLxc)) return std::string(name.substr(kLxc.size()));
  if (name.find("-conmon-") != std::string_view::npos) return std::nullopt;  // conmon runs outside its container
  if (name.ends_with(".scope")) name = name.substr(0, name.rfind('.'));
  name.remove_prefix(name.find_last_of("-:") + 1);
  if (!is_container_id(name)) return std::nullopt;
  return std::string(name.substr(0, Placement::kContainerIdDigits));
}

/// Finds the pod in a cgroup's name: "podUID", or "kubepods-burstable-podUID.slice" with underscores for the hyphens.
std::optional<std::string> pod_in(std::string_view name) {
  const std::size_t mark = name.rfind("pod");
  if (mark == std::string_view::npos || (mark != 0 && name[mark - 1] != '-')) return std::nullopt;
  name.remove_prefix(mark + 3);
  std::string uid(name.substr(0, name.find(".slice")));
  std::ranges::replace(uid, '_', '-');
  if (uid.size() < Placement::kMinPodIdLength || uid.find_first_not_of("0123456789abcdef-") != std::string::npos) {
    return std::nullopt;
  }
  return uid;
}

}  // namespace

Placement Placement::of(std::string_view cgroup) {
  Placement place{.cgroup = std::string(cgroup)};
  for (const std::string_view name : split_fields(cgroup, "/")) {
    if (const auto pod = pod_in(name)) place.labels["pod"] = place.pods.emplace_back(*pod);
    if (const auto id = container_in(name)) {
      place.labels["container"] = place.containers.emplace_back(*id);
      if (!place.pods.empty() && place.container_of_pod.empty()) place.container_of_pod = *id;
    }
    if (std::ranges::none_of(kUnitTypes, [&](std::string_view type) { return name.ends_with(type); })) continue;
    place.units.emplace_back(name);
    if (name.ends_with(".slice") || !place.containers.empty()) continue;
    place.labels["unit"] = name;
    if (place.pods.empty()) place.unit_of_pod = name;
  }
  return place;
}

}  // namespace cfgprof
