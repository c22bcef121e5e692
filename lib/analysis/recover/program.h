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
constexpr int kRecoveryVersion = 3;

/// The functions of one module, and their CFGs. Its const methods are thread-safe, and their results do not depend on
/// the order of calls.
class Program : public FunctionTable {
 public:
  /// Fails if there is no `Isa` for the architecture of the file.
  static Result<Program> open(ElfImage image) {
    if (image.named_functions()) return Program(std::move(image));
    const Isa* isa = find_isa(image.architecture());
    if (isa == nullptr) {
      return fail("{} is for {}, and cfgprof recovers control flow only from x86-64 and AArch64 code", image.path(),
                  image.machine_name());
    }
    Program program(std::move(image), *isa);
    RETURN_IF_ERROR(program.image().status());
    return program;
  }

  /// Fails, with the reason, unless `has_graph`.
  [[nodiscard]] Result<> require_graph(FunctionId id) const;
  [[nodiscard]] Result<Cfg> recover(FunctionId id, const Amendments& amendments = {}) const;
  /// Fills `disassembly` and `edge_targets`.
  void describe(FunctionProfile& profile) const;

 private:
  Program(ElfImage image, const Isa& isa) : FunctionTable(std::move(image), isa) {}
  explicit Program(ElfImage image) : FunctionTable(std::move(image)) {}

  ReturnAnalysis returns_;
};

}  // namespace cfgprof
