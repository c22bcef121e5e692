#include "query/function/for_each_function.h"

#include <algorithm>

#include "base/log.h"

namespace cfgprof {

std::vector<FunctionId> all_functions(const Program& program) {
  std::vector<FunctionId> functions(program.function_count());
  for (std::size_t i = 0; i < functions.size(); ++i) functions[i] = function_id(i);
  return functions;
}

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
