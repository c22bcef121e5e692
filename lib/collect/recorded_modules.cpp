#include "collect/recorded_modules.h"

#include <set>

namespace cfgprof {

ModuleIndex RecordedModules::module_of(const Mapping& mapping, const RecordContext& /*sample*/) {
  const MappedCode& code = *mapping.code;
  const FileId file = code.kind == ModuleKind::File ? code.file : FileId{};
  std::string build_id = unpadded_build_id(code.build_id);
  // Device and generation are left out, since /proc, from which perf learns of older mappings, gives others.
  const auto [position, is_new] =
      indices_.try_emplace({code.path, file.inode, build_id}, module_index(modules_.size()));
  if (is_new) modules_.push_back({code.path, code.kind, file, std::move(build_id)});
  return position->second;
}

std::vector<RecordedModule> RecordedModules::identified(const DataDescription& description) const {
  std::map<std::string, std::set<std::uint64_t>> inodes;
  for (const RecordedModule& module : modules_) {
    if (module.file.inode != 0) inodes[module.path].insert(module.file.inode);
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
