#include "query/function/for_each_function.h"

#include <algorithm>

#include "base/log.h"

namespace cfgprof {

void warn_of_skipped(std::span<const SkippedFunction> skipped) {
  constexpr std::size_t kMaxNamed = 20;
  for (const SkippedFunction& function : skipped.first(std::min(skipped.size(), kMaxNamed))) {
    log_warning("skipped {}: {}", function.name, function.why);
  }
  if (skipped.size() > kMaxNamed) {
    log_warning("skipped {} more functions; the JSON output names them all", skipped.size() - kMaxNamed);
  }
}

}  // namespace cfgprof
