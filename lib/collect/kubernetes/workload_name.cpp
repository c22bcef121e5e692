#include "collect/kubernetes/workload_name.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "base/text.h"

namespace cfgprof {
namespace {

/// A suffix that Kubernetes puts after a hyphen.
struct NameSuffix {
  std::string_view letters;
  std::size_t min_length = 1;
  std::size_t max_length = std::string_view::npos;

  [[nodiscard]] bool fits(std::string_view text) const {
    return text.size() >= min_length && text.size() <= max_length &&
           text.find_first_not_of(letters) == std::string_view::npos;
  }
  /// What may be left of it at the end of a name that was cut.
  [[nodiscard]] constexpr NameSuffix cut() const { return {letters, 1, max_length}; }
};

constexpr NameSuffix kRandomSuffix{"bcdfghjklmnpqrstvwxz2456789", 5, 5};
// The decimal digits of a 32-bit hash, each replaced by a character. One in 43,000 is shorter than this.
constexpr NameSuffix kTemplateHash{"456789bcdf", 6, 10};
// A rule allows for shorter ones too, but not for so short that "api" would match the pods of "api-db".
constexpr NameSuffix kShortTemplateHash{kTemplateHash.letters, 4, 5};
constexpr NameSuffix kOrdinal{"0123456789"};
constexpr NameSuffix kScheduledMinute{"0123456789", 8, 10};  // since 1970; before Kubernetes 1.21, the second

/// Kubernetes cuts what comes before the random suffix to this length.
constexpr std::size_t kMaxPodNamePrefix = 58;

bool fills_name_limit(std::string_view pod) {
  return pod.size() > kMaxPodNamePrefix && kRandomSuffix.fits(pod.substr(kMaxPodNamePrefix));
}

/// The pod's name, and what is left of it after each suffix has been taken off.
std::vector<std::string_view> stems_of(std::string_view pod) {
  std::vector<std::string_view> stems{pod};
  const auto strip = [&](const NameSuffix& suffix) {
    const std::string_view name = stems.back();
    const std::size_t hyphen = name.rfind('-');
    if (hyphen == std::string_view::npos || hyphen == 0 || !suffix.fits(name.substr(hyphen + 1))) return false;
    stems.push_back(name.substr(0, hyphen));
    return true;
  };
  if (strip(kRandomSuffix)) {
    if (strip(kScheduledMinute) || strip(kTemplateHash)) return stems;
    // A Job may number its pods, and its own name may be a CronJob's or come from `generateName`.
    strip(kOrdinal);
    if (!strip(kScheduledMinute)) strip(kRandomSuffix);
  } else if (fills_name_limit(pod)) {
    stems.push_back(pod.substr(0, kMaxPodNamePrefix));
    if (!strip(kTemplateHash.cut())) strip(kOrdinal);
  } else {
    strip(kOrdinal);
  }
  return stems;
}

}  // namespace

std::string workload_of(std::string_view pod) { return std::string(stems_of(pod).back()); }

std::vector<std::string> likely_workloads_of(std::string_view pod) {
  const std::vector<std::string_view> stems = stems_of(pod);
  std::vector<std::string> names;
  for (const std::string_view stem : stems | std::views::drop(1)) {
    const std::size_t hyphen = stem.rfind('-');
    const std::string_view end = hyphen == std::string_view::npos ? "" : stem.substr(hyphen + 1);
    if (!kTemplateHash.fits(end) && !kScheduledMinute.fits(end)) names.emplace_back(stem);
    if (stem == stems[1] && kShortTemplateHash.fits(end)) names.emplace_back(stem.substr(0, hyphen));
  }
  return names;
}

bool may_belong_to(std::string_view pod, std::string_view workload) {
  if (std::ranges::count(stems_of(pod), workload) != 0) return true;
  if (!fills_name_limit(pod)) return false;
  std::string_view kept = pod.substr(0, kMaxPodNamePrefix);
  // An indexed Job's name is cut further, to make room for "-INDEX-".
  const std::size_t index = kept.find_last_not_of(kOrdinal.letters, kept.size() - 2);
  if (kept.ends_with('-') && index < kept.size() - 2 && kept[index] == '-') kept = kept.substr(0, index);
  return workload.starts_with(kept);
}

std::string workload_of_static(std::string_view pod, std::string_view node) {
  // The node's name and the host's may differ in their domain.
  const std::string suffix = '-' + lower_case(node.substr(0, node.find('.')));
  for (std::size_t at = pod.find(suffix, 1); at != std::string_view::npos; at = pod.find(suffix, at + 1)) {
    const std::string_view domain = pod.substr(at + suffix.size());
    if (domain.empty() || domain.starts_with('.')) return std::string(pod.substr(0, at));
  }
  return std::string(pod);
}

}  // namespace cfgprof
