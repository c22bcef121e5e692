#pragma once

#include <functional>
#include <span>
#include <vector>

#include "analysis/recover/program.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Renders many functions on all CPUs and emits them in order, without ever holding them all. A function for which
/// `render` fails is named in the result, and the rest go on.
template <typename Render, typename Emit>
Result<std::vector<SkippedFunction>> render_each(const Program& program, std::span<const FunctionId> functions,
                                                 const Render& render, const Emit& emit, const Progress& progress) {
  std::vector<SkippedFunction> skipped;
  RETURN_IF_ERROR(parallel_in_order(
      functions.size(), [&](std::size_t i) { return render(functions[i]); },
      [&](std::size_t i, auto rendered) -> Result<> {
        progress("analysing functions", i + 1, functions.size());
        if (rendered) return emit(std::move(*rendered));
        skipped.push_back({program.name_of(functions[i]), std::move(rendered.error().message)});
        return {};
      }));
  return skipped;
}

}  // namespace cfgprof
