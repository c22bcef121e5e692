#pragma once

#include <span>
#include <vector>

#include "analysis/recover/program.h"
#include "base/parallel.h"
#include "base/progress.h"

namespace cfgprof {

/// Runs `analyse` for the functions on all CPUs, and passes the results to `emit` in order, without holding them all in
/// memory. A function for which `analyse` fails is skipped, and named in the result.
template <typename Analyse, typename Emit>
Result<std::vector<SkippedFunction>> for_each_function(const Program& program, std::span<const FunctionId> functions,
                                                       const Analyse& analyse, const Emit& emit,
                                                       const Progress& progress) {
  std::vector<SkippedFunction> skipped;
  RETURN_IF_ERROR(parallel_in_order(
      functions.size(), [&](std::size_t i) { return analyse(functions[i]); },
      [&](std::size_t i, auto result) -> Result<> {
        progress("analysing functions", i + 1, functions.size());
        if (result) return emit(std::move(*result));
        skipped.push_back({program.name_of(functions[i]), std::move(result.error().message)});
        return {};
      }));
  RETURN_IF_ERROR(program.image().status());
  return skipped;
}

void warn_of_skipped(std::span<const SkippedFunction> skipped);

}  // namespace cfgprof
