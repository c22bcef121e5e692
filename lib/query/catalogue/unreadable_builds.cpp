#include "query/catalogue/unreadable_builds.h"

#include "base/log.h"
#include "base/text.h"

namespace cfgprof {
namespace {
constexpr std::size_t kMaxNamedBuilds = 5;
}

void UnreadableBuilds::add(const StoredBuild& build, const Error& why) {
  const Module& module = build.summary.module;
  if (module.kind != ModuleKind::File && !build.summary.code_stored) return;
  if (++count_ <= kMaxNamedBuilds)
    named_ += fmt::format("\n  {}: {}", printable(module.name()), printable(why.message));
}

std::string UnreadableBuilds::lines() const {
  return count_ > kMaxNamedBuilds ? fmt::format("{}\n  and {} more builds", named_, count_ - kMaxNamedBuilds) : named_;
}

void UnreadableBuilds::warn() const {
  if (count_ > 0) log_warning("some samples cannot be attributed to functions:{}", lines());
}

}  // namespace cfgprof
