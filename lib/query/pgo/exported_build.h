#pragma once

#include <functional>

#include "analysis/amend/amend.h"
#include "base/progress.h"
#include "binary/debug/debug_info.h"
#include "model/code/probe_table.h"
#include "model/code/symbol_table.h"
#include "model/profile/profile.h"
#include "query/names/callee_names.h"
#include "query/pgo/coverage.h"
#include "query/pgo/folded_names.h"

namespace cfgprof {

/// Adds a function to a profile. Returns false if the format cannot hold it.
using FunctionWriter = std::function<bool(const FunctionProfile&)>;

/// One build with its symbols and debug information, opened for export. The catalogue must outlive it.
class ExportedBuild {
 public:
  static Result<ExportedBuild> open(const Catalogue& catalogue, const StoredBuild& build);

  [[nodiscard]] const Module& module() const { return build_->summary.module; }
  [[nodiscard]] const ElfImage& image() const { return program_.image(); }
  /// The binary's symbols, or its debug file's if it was stripped.
  [[nodiscard]] const SymbolTable& symbols() const { return symbols_; }
  [[nodiscard]] bool lacks_split_dwarf() const { return debug_ && debug_->lacks_split_dwarf(); }
  [[nodiscard]] FoldedNames folded_names() const;
  /// The major version of the GCC that built it, if it says.
  [[nodiscard]] std::optional<unsigned> gcc_version() const;
  /// Fails, with a remedy, if no DWARF was found.
  [[nodiscard]] Result<> require_debug_info() const;
  /// The database does not store pseudo-probes, so this reads them from a file of the same build.
  [[nodiscard]] Result<ProbeTable> read_probes() const;

  /// Passes each function that has evidence to `write`, with its `calls` and `source`, and counts it in `coverage`.
  /// Returns the share of the selection's time in the functions that `write` refused. This consumes the program, so
  /// call it once, and do not use `image()` afterwards.
  Result<double> write_functions(const FunctionWriter& write, CalleeNames& callees, Coverage& coverage,
                                 const Progress& progress, AmendmentScope scope = AmendmentScope::Everything);

 private:
  ExportedBuild(const Catalogue& catalogue, const StoredBuild& build, Program program);
  [[nodiscard]] Result<ElfImage> open_debug_file() const;
  [[nodiscard]] Result<> check_not_rebuilt() const;

  const Catalogue* catalogue_;
  const StoredBuild* build_;
  Program program_;
  Result<DebugInfo> debug_;
  SymbolTable symbols_;
};

}  // namespace cfgprof
