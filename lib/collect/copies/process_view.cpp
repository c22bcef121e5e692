#include "collect/copies/process_view.h"

#include <fcntl.h>

#include <algorithm>
#include <filesystem>

#include "collect/process/file_identity.h"

namespace cfgprof {

std::optional<ProcessView> ProcessView::open(const SystemFiles& system, const RecordContext& sample) {
  for (const pid_t task : {sample.tid, sample.pid}) {
    // The memory comes first: it stays that of this program, so after an exec nothing can be read from it.
    Result<FileDescriptor> memory = open_file(system.proc_path(task, "mem"), O_RDONLY);
    if (!memory) continue;
    ProcessView view;
    view.memory_ = std::move(*memory);
    view.program_link_ = system.proc_path(task, "exe");
    view.text_ = std::make_unique<std::string>(read_file(system.proc_path(task, "maps")).value_or(""));
    view.maps_ = parse_maps(*view.text_);
    if (!view.maps_.empty()) return view;
  }
  return std::nullopt;
}

const MapRecord* ProcessView::code_at(RuntimeAddress address) const {
  const auto found = std::ranges::upper_bound(maps_, address, {}, [](const MapRecord& map) { return map.range.end; });
  return found != maps_.end() && found->range.contains(address) && found->executable ? &*found : nullptr;
}

bool ProcessView::is_loaded(const MapRecord& code) const {
  return std::ranges::any_of(maps_, [&](const MapRecord& other) {
    return other.file.inode == code.file.inode && other.path == code.path && !other.executable &&
           other.offset != code.offset;
  });
}

std::optional<Mapping> ProcessView::as_original(const MapRecord& map) const {
  if (map.file.inode == 0) return std::nullopt;
  Mapping mapping = Mapping::of(map);
  if (mapping.code->kind != ModuleKind::File || (mapping.code->backing == Backing::Memory && !is_loaded(map))) {
    return std::nullopt;
  }
  return mapping;
}

std::vector<Mapping> ProcessView::neighbours_of(const MapRecord& code) const {
  std::optional<Mapping> below;
  std::optional<Mapping> above;
  const std::size_t position = &code - maps_.data();
  for (std::size_t i = position; i > 0 && !below; --i) below = as_original(maps_[i - 1]);
  for (std::size_t i = position + 1; i < maps_.size() && !above; ++i) above = as_original(maps_[i]);
  std::vector<Mapping> neighbours;
  if (below) neighbours.push_back(std::move(*below));
  if (above) neighbours.push_back(std::move(*above));
  return neighbours;
}

std::optional<Mapping> ProcessView::program() const {
  std::error_code error;
  const std::string path = std::filesystem::read_symlink(program_link_, error);
  const Result<FileDescriptor> file = open_regular_file(program_link_);
  if (error || !file) return std::nullopt;
  return Mapping::of({.file = id_in_stat(*file), .path = path});
}

std::vector<CopySource> ProcessView::sources_for(const MapRecord& code, bool replaces_file) const {
  // Only the ELF headers say which part of a file is code. So where the process no longer maps that part, a copy must
  // be aligned as a loader would have it. That keeps out code that a program holds as data.
  constexpr auto kAsLoaded = CodePage::Alignment::AsInFile;
  std::vector<CopySource> sources;
  if (const std::vector<Mapping> neighbours = neighbours_of(code); replaces_file && !neighbours.empty()) {
    const Mapping& above = neighbours.back();
    sources.push_back({above, {FileOffset{}, above.offset + CodePage::kBytes}, kAsLoaded});
  }
  const std::optional<Mapping> exe = program();
  bool maps_its_code = false;
  for (const MapRecord& map : maps_) {
    const std::optional<Mapping> original = map.executable && &map != &code ? as_original(map) : std::nullopt;
    if (!original) continue;
    sources.push_back({*original, {map.offset, map.offset + map.range.size()}});
    maps_its_code = maps_its_code || (exe && exe->code->path == original->code->path);
  }
  if (exe && (replaces_file || !maps_its_code))
    sources.push_back({*exe, {FileOffset{}, FileOffset{INT64_MAX}}, kAsLoaded});
  return sources;
}

}  // namespace cfgprof
