#pragma once

#include <elfutils/libdw.h>

#include <optional>
#include <string>
#include <vector>

#include "binary/debug/debug_file.h"

namespace cfgprof {

/// The entries that `-gsplit-dwarf` keeps out of a binary, whose own unit is then only a skeleton.
struct SplitUnit {
  DwarfSections sections;  // the skeleton's addresses included
  DwarfHandle handle;
  Dwarf_Die root;
};

bool is_skeleton(Dwarf_Die unit);

/// Finds the split units of one debug file, in packages and `.dwo` files, and keeps those open.
class SplitUnits {
 public:
  explicit SplitUnits(const DebugFile& file)
      : path_(file.path()), skeletons_(file.sections()), places_(file.split_places()) {}

  Result<SplitUnit> open(Dwarf_Die skeleton);

 private:
  std::optional<SplitUnit> find(Dwarf_Die skeleton, const std::string& name);
  std::optional<DebugFile> open_split_file(const std::string& path);
  [[nodiscard]] std::optional<SplitUnit> join(Dwarf_Die skeleton, const DebugFile& file) const;

  std::string path_;
  DwarfSections skeletons_;
  DebugFile::SplitPlaces places_;
  std::vector<DebugFile> packages_;
  std::vector<DebugFile> objects_;
  std::string last_problem_;
};

}  // namespace cfgprof
