#pragma once

#include <functional>

#include "binary/debug/debug_info.h"
#include "model/code/probe_table.h"
#include "model/code/symbol_table.h"
#include "query/function/build_profile.h"
#include "query/names/callee_names.h"

namespace cfgprof {

/// Whether most of its time was watched by a source that sees branches.
bool is_mostly_traced(const Catalogue& catalogue, const StoredBuild& build);

/// One build, with all that other programs' formats need of it.
class ExportedBuild {
 public:
  /// Says whether the function could be written.
  using Writer = std::function<bool(const FunctionProfile&)>;
  struct Outcome {
    // Both are shares of the selection's time.
    double measured_share = 0;  // what could not be written is not measured
    double omitted_share = 0;
    std::vector<SkippedFunction> skipped;
  };

  /// The catalogue must outlive it.
  static Result<ExportedBuild> open(const Catalogue& catalogue, const StoredBuild& build);

  [[nodiscard]] const ElfImage& image() const { return program_.image(); }
  /// From the debug file, if the binary was stripped.
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  [[nodiscard]] bool has_probes() const;
  /// The failure says how to get some.
  [[nodiscard]] Result<> has_debug_info() const;

  /// The database does not hold them, so they come from a file of this build.
  [[nodiscard]] Result<ProbeTable> read_probes() const;

  /// Gives `write` each function that has evidence, with its `calls` and `source`.
  Result<Outcome> write_functions(const Writer& write, CalleeNames& others, const Progress& progress) &&;

 private:
  ExportedBuild(const Catalogue& catalogue, const StoredBuild& build, Program program);
  [[nodiscard]] Result<> check_not_rebuilt() const;

  const Catalogue* catalogue_;
  const StoredBuild* build_;
  Program program_;
  Result<DebugInfo> debug_;
  SymbolTable symbols_;
};

}  // namespace cfgprof
