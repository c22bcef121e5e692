#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analysis/recover/program.h"
#include "binary/debug/dwarf/dwarf_lines.h"
#include "binary/debug/stored_lines.h"
#include "storage/evidence_reader.h"
#include "storage/sqlite/connection.h"

namespace cfgprof {

/// Stores the source lines of the functions that a run has sampled, since the next build will overwrite their DWARF.
/// It parses binaries and opens the files that they name, so it must run confined as a reader.
class LineArchive {
 public:
  /// For `limit_heap` in the process that runs one.
  static constexpr std::size_t kMaxHeapBytes = std::size_t{8} << 30;

  /// The run's samples, all within `window`, must be in the database.
  static Result<LineArchive> open(const std::string& database, TimeRange window);

  /// `file` is the build's binary. Does nothing if no debug information is found for it.
  Result<> add(const Module& module, const FileDescriptor& file);

 private:
  LineArchive(Connection database, std::unique_ptr<EvidenceReader> reader, Selection selection)
      : database_(std::move(database)), reader_(std::move(reader)), selection_(std::move(selection)) {}

  Result<> store_build(const Module& module, const FileDescriptor& file);
  /// Whether earlier runs have left nothing to do, so that the debug file need not be opened.
  Result<bool> holds_all_sampled_lines(const Module& module, const ElfImage& image);
  /// Absent unless the image is the code that is stored for the module.
  Result<std::optional<std::int64_t>> id_of(const Module& module, const ElfImage& image);
  Result<bool> is_worth_reading_debug_package(const Module& module);
  Result<std::vector<FileOffset>> sampled_offsets(const Module& module);
  Result<std::vector<ElfRange>> code_without_lines(const Module& module, std::int64_t id, const Program& program);
  Result<> store_sections(std::int64_t id, const std::string& debug_file, const ElfImage& binary);
  Result<> store_functions(std::int64_t id, std::span<const ElfRange> functions, const Program& program,
                           DwarfLines& debug);

  Connection database_;
  std::unique_ptr<EvidenceReader> reader_;
  Selection selection_;
  std::optional<Evidence> stacks_;  // read when first needed
};

}  // namespace cfgprof
