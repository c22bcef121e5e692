#pragma once

#include <functional>
#include <string>

#include "analysis/recover/program.h"
#include "model/code/static_estimate.h"
#include "query/function/function_report.h"

namespace cfgprof {

/// Estimates the profiles of an ELF file's functions from its code alone. Thread-safe.
struct BinaryEstimate {
  Program program;
  Module module;
  Strategy strategy = Strategy::Heuristic;
  /// Optional. Receives every analysis, possibly on several threads at once, so that the caller can store it.
  std::function<void(const AnalysedFunction&)> on_analysis{};

  static Result<BinaryEstimate> open(const std::string& path, Strategy strategy);

  /// Finds the function that the user means by `name`.
  [[nodiscard]] Result<FunctionId> find(const std::string& name) const;
  [[nodiscard]] Result<FunctionProfile> profile(FunctionId function, double infrequent_share) const;
  /// The profile with its disassembly, source lines, calls and findings.
  [[nodiscard]] Result<FunctionReport> report(FunctionId function, double infrequent_share,
                                              const DebugSearch& search) const;
};

}  // namespace cfgprof
