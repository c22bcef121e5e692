#pragma once

#include <functional>
#include <map>
#include <set>

#include "collect/aggregate/branch_ends.h"
#include "ingest/jit/jit_names.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// The module of all the named JIT code of processes with that command.
Module jit_module(std::string_view command, Architecture architecture);

/// What the rows in one placeholder module mean.
struct JitPlaceholder {
  JitFiles* files = nullptr;
  std::string command;
  JitOffsets offsets;
};

/// Moves a batch's rows from the placeholders of processes to the slots of named functions, and lists those functions.
/// Time that nothing names goes to offset 0 of the anonymous module. Branches need a function's bytes as well.
class JitRewriter {
 public:
  struct Modules {
    std::map<ModuleIndex, JitPlaceholder> placeholders;
    std::function<bool(ModuleIndex)> is_anonymous;
    std::function<ModuleIndex(const Module&)> add;  // called once for each JIT module that gets rows
  };

  JitRewriter(Modules modules, JitLookup lookup, AnonymousBranches unnamed_branches)
      : modules_(std::move(modules)), lookup_(std::move(lookup)), unnamed_branches_(unnamed_branches) {}

  /// The placeholders that a group has rows in.
  [[nodiscard]] std::set<ModuleIndex> placeholders_in(const EvidenceGroup& group) const;
  /// Whether a process's perf map names every address that a group has in its placeholder.
  [[nodiscard]] bool map_names_all(const EvidenceGroup& group, ModuleIndex placeholder) const;

  void rewrite(Batch& batch);

 private:
  using Key = std::pair<FileOffset, JitUse>;
  /// Where a key belongs. Offset 0 is in no function.
  struct Place {
    FileOffset offset{};
    bool has_code = false;
  };
  /// One placeholder's keys in a group, sorted, and their places in `module`.
  struct Places {
    std::vector<Key> keys;
    std::vector<Place> places;
    ModuleIndex module{};
  };
  using PlacesByModule = std::map<ModuleIndex, Places>;
  struct Moved {
    CodeLocation at;
    bool has_code = true;
  };

  [[nodiscard]] PlacesByModule keys_in(const EvidenceGroup& group) const;
  /// The code that each key with no place yet belongs to, by one file. Null if there is none.
  std::vector<const JitEntry*> owners_in(const JitPlaceholder& placeholder, JitNames& names, const Places& places);
  /// Fills in the places that are still unknown, as far as one file has them.
  void look_up(const JitPlaceholder& placeholder, JitNames& names, Places& places, Evidence& evidence);
  ModuleIndex module_for(const std::string& command);
  [[nodiscard]] Moved moved(const PlacesByModule& places, CodeLocation at, JitUse use) const;
  /// For an end of a branch or a range. Absent if that is dropped.
  [[nodiscard]] std::optional<CodeLocation> moved_end(const PlacesByModule& places, CodeLocation at) const;
  void move_rows(EvidenceGroup& group, const PlacesByModule& places, CollectionTotals& totals) const;

  Modules modules_;
  JitLookup lookup_;
  AnonymousBranches unnamed_branches_;
  std::map<std::string, ModuleIndex> by_command_;
  std::set<CodeLocation> listed_;  // the slots that are in the batch's `functions`
};

}  // namespace cfgprof
