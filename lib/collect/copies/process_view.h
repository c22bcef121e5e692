#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "collect/copies/code_page.h"
#include "collect/process/system_files.h"

namespace cfgprof {

/// A part of one of a process's files, from which it may have copied code.
struct CopySource {
  Mapping mapping;  // any mapping of the file
  FileRange part;
  CodePage::Alignment alignment = CodePage::Alignment::Any;
};

/// A process's memory and all of its mappings as they are now, which may be later than its records.
class ProcessView {
 public:
  /// Absent if the process has ended, or we may not read its memory.
  static std::optional<ProcessView> open(const SystemFiles& system, const RecordContext& sample);

  [[nodiscard]] const FileDescriptor& memory() const { return memory_; }
  /// Null unless the address is executable.
  [[nodiscard]] const MapRecord* code_at(RuntimeAddress address) const;
  /// Whether the file of this mapping was loaded as a program or library is: with its data mapped too.
  [[nodiscard]] bool is_loaded(const MapRecord& code) const;

  /// The nearest mappings of files below and above one. A copy that was put in the original's place lies between two
  /// parts of its file, and mostly in line with one.
  [[nodiscard]] std::vector<Mapping> neighbours_of(const MapRecord& code) const;
  /// Where to search for the original of a mapping, the most likely first.
  [[nodiscard]] std::vector<CopySource> sources_for(const MapRecord& code, bool replaces_file) const;

 private:
  [[nodiscard]] std::optional<Mapping> as_original(const MapRecord& map) const;
  [[nodiscard]] std::optional<Mapping> program() const;

  FileDescriptor memory_;
  std::string program_link_;
  std::unique_ptr<const std::string> text_;  // `maps_` points into it
  std::vector<MapRecord> maps_;
};

}  // namespace cfgprof
