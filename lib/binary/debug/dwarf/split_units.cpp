#include "binary/debug/dwarf/split_units.h"

#include <filesystem>

#include "base/bytes/byte_slices.h"
#include "base/files/audience.h"
#include "binary/debug/dwarf/entries.h"
#include "binary/debug/dwarf/package.h"
#include "binary/debug/dwarf/unit_ranges.h"

namespace cfgprof {
namespace {

std::uint64_t id_of_unit(Dwarf_CU* unit) {
  std::uint64_t id = 0;
  dwarf_cu_info(unit, nullptr, nullptr, nullptr, nullptr, &id, nullptr, nullptr);
  return id;
}

}  // namespace

bool is_skeleton(Dwarf_Die unit) {
  return dwarf_hasattr(&unit, DW_AT_dwo_name) != 0 || dwarf_hasattr(&unit, DW_AT_GNU_dwo_name) != 0;
}

Result<SplitUnit> SplitUnits::open(Dwarf_Die skeleton) {
  const std::string name =
      dwarf_text(skeleton, dwarf_hasattr(&skeleton, DW_AT_dwo_name) != 0 ? DW_AT_dwo_name : DW_AT_GNU_dwo_name);
  if (std::optional<SplitUnit> unit = find(skeleton, name)) return std::move(*unit);
  return fail(
      "{} keeps its inlined calls in split DWARF, such as {}, which was not found for this build; give the folder of "
      "its .dwp or .dwo files with --debug-dir{}",
      path_, name, last_problem_);
}

std::optional<SplitUnit> SplitUnits::find(Dwarf_Die skeleton, const std::string& name) {
  for (const std::string& path : std::exchange(places_.packages, {})) {
    if (std::optional<DebugFile> package = open_split_file(path)) packages_.push_back(std::move(*package));
  }
  for (const DebugFile& package : packages_) {
    if (std::optional<SplitUnit> unit = join(skeleton, package)) return unit;
  }

  namespace fs = std::filesystem;
  std::vector<fs::path> paths{fs::path(real_path(path_)).parent_path() / dwarf_text(skeleton, DW_AT_comp_dir) / name};
  for (const fs::path folder : places_.folders) {
    paths.insert(paths.end(), {folder / name, folder / fs::path(name).filename()});
  }
  for (const fs::path& path : paths) {
    std::optional<DebugFile> object = open_split_file(path);
    std::optional<SplitUnit> unit = object ? join(skeleton, *object) : std::nullopt;
    if (!unit) continue;
    objects_.push_back(std::move(*object));
    return unit;
  }
  return std::nullopt;
}

std::optional<DebugFile> SplitUnits::open_split_file(const std::string& path) {
  Result<DebugFile> file = DebugFile::open(path);
  const Result<> read = file ? file->read_split_dwarf() : Failure(file.error());
  if (read) return std::move(*file);
  if (file || read.error().system_code == EACCES) last_problem_ = "\n  " + read.error().message;
  return std::nullopt;
}

std::optional<SplitUnit> SplitUnits::join(Dwarf_Die skeleton, const DebugFile& file) const {
  const std::uint64_t id = id_of_unit(skeleton.cu);
  std::optional<DwarfSections> sections =
      file.sections().cu_index.empty() ? file.sections() : unit_in_package(file.sections(), id);
  if (!sections) return std::nullopt;
  // The linker relocates these two, so they stay in the binary. The split unit counts from its own parts of them.
  sections->addr = address_table_of(skeletons_, skeleton);
  sections->ranges = bytes_after(skeletons_.ranges, dwarf_number(skeleton, DW_AT_GNU_ranges_base).value_or(0));

  Result<DwarfHandle> handle = DwarfHandle::open(*sections);
  Dwarf_CU* unit = nullptr;
  std::uint8_t type = 0;
  Dwarf_Die root;
  while (handle && dwarf_get_units(handle->get(), unit, &unit, nullptr, &type, &root, nullptr) == 0) {
    if (type != DW_UT_split_compile || id_of_unit(unit) != id) continue;
    note_shown_file(file.path());
    return SplitUnit{*sections, std::move(*handle), root};
  }
  return std::nullopt;
}

}  // namespace cfgprof
