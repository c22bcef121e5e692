#pragma once

#include <utility>

#include "analysis/recover/flow_tracer.h"
#include "analysis/recover/function_table.h"
#include "analysis/recover/return_analysis.h"
#include "base/result.h"
#include "model/code/cfg.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Raise this whenever the same file may give different CFGs, so that stored ones are known to be stale.
constexpr int kRecoveryVersion = 2;

/// The functions of one module, and their CFGs. Its const methods are thread-safe, and their results do not depend on
/// the order of calls.
class Program : public FunctionTable {
 public:
  /// Fails if there is no `Isa` for the architecture of the file.
  static Result<Program> open(ElfImage image) {
    if (image.named_functions()) return Program(std::move(image));
    if (const Isa* isa = find_isa(image.architecture())) return Program(std::move(image), *isa);
    return fail("{} is for {}, and cfgprof recovers control flow only from x86-64 code", image.path(),
                image.machine_name());
  }

  /// Fails, with the reason, unless `has_graph`.
  [[nodiscard]] Result<> require_graph(FunctionId id) const;
  [[nodiscard]] Result<Cfg> recover(FunctionId id, const Amendments& amendments = {}) const;
  /// Fills `disassembly` and `edge_targets`.
  void describe(FunctionProfile& profile) const;

 private:
  Program(ElfImage image, const Isa& isa) : FunctionTable(std::move(image), isa), returns_(function_count()) {}
  explicit Program(ElfImage image) : FunctionTable(std::move(image)), returns_(function_count()) {}

  ReturnAnalysis returns_;
};

}  // namespace cfgprof
