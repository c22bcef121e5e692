#pragma once

#include <span>
#include <string>

#include "analysis/recover/program.h"
#include "binary/debug/debug_info.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

/// The database's copy of a build's code. The database must outlive it.
Result<ElfImage> open_stored_image(const Database& database, const StoredBuild& build);

/// Finds a build's code: in the file given with `--binary`, in the database, or at a path where the build was seen.
/// The kernel and a JIT get an image of their named functions, if they have any; see `Program::has_graph`.
Result<ElfImage> open_image(const Catalogue& catalogue, const StoredBuild& build);

/// Opens that code, and finds its functions.
Result<Program> open_program(const Catalogue& catalogue, const StoredBuild& build);

/// The debug files that have a stripped build's symbols: those on this machine, or else the database's copy.
std::vector<ElfImage> open_symbol_files(const Catalogue& catalogue, const StoredBuild& build, const ElfImage& image);

/// Like `open_program`, but a stripped build's functions get their names from its debug file, if one is at hand, or
/// else from the IFUNCs that choose them.
Result<Program> open_named_program(const Catalogue& catalogue, const StoredBuild& build);

/// Finds and opens the image's DWARF, or a JIT's lines. `paths` are where the binary has been seen.
Result<DebugInfo> open_debug_info(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search);

/// Collects the builds whose code could not be read, so that a result that lacks their functions can say why.
class UnreadableBuilds {
 public:
  /// Ignores code that never had a file, such as a JIT's.
  void add(const StoredBuild& build, const Error& why);

  /// An indented line for each of the first few builds, to append to a message.
  [[nodiscard]] std::string lines() const;
  void warn() const;

 private:
  std::string named_;
  std::size_t count_ = 0;
};

}  // namespace cfgprof
