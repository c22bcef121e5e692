#include "collect/replay/recorded_modules.h"

#include <set>
#include <utility>

namespace cfgprof {

ModuleIndex RecordedModules::module_of(const Mapping& mapping) {
  const MappedCode& code = *mapping.code;
  const FileId file = code.kind == ModuleKind::File ? code.file : FileId{};
  std::string build_id = unpadded_build_id(code.build_id);
  // /proc, from which perf learns of older mappings, may give another device, and gives no generation. Where records do
  // give a generation, it tells apart files that had one inode number in turn, or have it in two subvolumes.
  std::vector<ModuleIndex>& same_file = indices_[{code.path, file.inode, build_id}];
  for (const ModuleIndex index : same_file) {
    FileId& known = modules_[index_of(index)].file;
    if (known.generation == 0 && file.generation != 0) known = file;
    if (file.generation == 0 || file.generation == known.generation) return index;
  }
  same_file.push_back(module_index(modules_.size()));
  modules_.push_back({code.path, code.kind, file, std::move(build_id)});
  return same_file.back();
}

std::optional<CodeLocation> RecordedModules::locate_jit(const Process& process, RuntimeAddress address,
                                                        std::uint64_t time, JitUse use) {
  const std::optional<Mapping>& dump = process.space->jitdump();
  // After a fork, a child has its parent's mapping, but not the code that the parent goes on to compile.
  const bool has_dump = dump && (process.parent == 0 || pid_of_jitdump(dump->code->path) != process.parent);
  if (use == JitUse::Branches && !has_dump) return std::nullopt;
  const auto [known, is_new] = jits_.try_emplace(process.pid);
  auto& [signs, module] = known->second;
  // Stacks are unwound a little later, when the process may have ended.
  const bool has_changed = signs != process.space->jit_signs() && !process.space->by_end().empty();
  if (is_new || has_changed || !modules_[index_of(module)].jit->offsets.reaches(time)) {
    signs = process.space->jit_signs();
    module = module_index(modules_.size());
    RecordedJit jit{.pid = process.pid, .command = process.command};
    if (has_dump) jit = {process.pid, process.command, dump->code->path, dump->code->file, JitOffsets(time)};
    modules_.push_back({.path = std::string(kAnonymousName), .kind = ModuleKind::Anonymous, .jit = std::move(jit)});
  }
  const std::optional<FileOffset> offset = modules_[index_of(module)].jit->offsets.offset_of(address, time, use);
  return offset ? std::optional(CodeLocation{module, *offset}) : std::nullopt;
}

std::vector<RecordedModule> RecordedModules::identified(const DataDescription& description) const {
  std::map<std::string, std::set<std::pair<std::uint64_t, std::uint64_t>>> inodes;
  for (const RecordedModule& module : modules_) {
    if (module.file.inode != 0) inodes[module.path].emplace(module.file.inode, module.file.generation);
  }
  std::vector<RecordedModule> modules = modules_;
  for (RecordedModule& module : modules) {
    module.shares_path = inodes[module.path].size() > 1;
    if (!module.build_id.empty() || module.shares_path) continue;
    auto listed = description.build_ids.find(module.path);
    if (listed == description.build_ids.end()) listed = description.build_ids.find(module.path + " (deleted)");
    if (listed != description.build_ids.end() && listed->second.size() == 1) module.build_id = *listed->second.begin();
  }
  return modules;
}

}  // namespace cfgprof
