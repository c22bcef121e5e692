#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "base/files/file.h"
#include "model/code/packed_lines.h"
#include "model/code/source_map.h"

namespace cfgprof {

/// A source file as it was when a build's lines were stored.
struct SourceVersion {
  std::string digest;  // as `digest_of_source` gives it; empty if the file could not be read
  bool is_newer_than_build = false;
};

/// `source` is that of `instructions`, which are in order and cover `range`. `versions` is parallel to its files.
PackedLines pack_lines(ElfRange range, std::span<const Instruction> instructions, const SourceMap& source,
                       std::span<const SourceVersion> versions);

/// What a database keeps of a build's debug file, for when that is gone: the positions of the sampled functions, and
/// the few sections that exports need besides. A function is unpacked when it is needed; a damaged one has no lines.
class StoredLines {
 public:
  /// `functions` must be in order of their starts. `sections` is an ELF file with zeros in place of all else.
  StoredLines(std::vector<PackedLines> functions, FileDescriptor sections)
      : functions_(std::move(functions)), sections_(std::move(sections)) {}

  /// Whether the sections include the DWARF itself, as they may for a container's debug file.
  [[nodiscard]] bool has_dwarf() const;
  /// Whether they include more than symbols: positions, or pseudo-probes.
  [[nodiscard]] bool has_positions() const;
  /// As `DebugInfo::map`.
  SourceMap map(std::span<const Instruction> instructions);
  /// Leads to the sections, for as long as this lives.
  [[nodiscard]] std::string path() const { return path_of_descriptor(sections_); }
  /// Of a file that `map` has named.
  [[nodiscard]] SourceVersion version_of(const std::string& path) const;
  /// Of any file. It unpacks all functions.
  [[nodiscard]] SourceVersion search_version_of(const std::string& path) const;

 private:
  std::vector<PackedLines> functions_;
  FileDescriptor sections_;
  std::map<std::string, SourceVersion> versions_;
};

}  // namespace cfgprof
