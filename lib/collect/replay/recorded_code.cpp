#include "collect/replay/recorded_code.h"

#include <utility>

namespace cfgprof {
namespace {

constexpr std::string_view kPerfKernelName = "[kernel.kallsyms]";
/// A recording of a build has thousands of programs, and each that is open takes a descriptor.
constexpr std::size_t kMaxUnwoundFiles = 256;

}  // namespace

void RecordedCode::describe(const DataDescription& description) {
  if (description_) return;
  description_ = description;
  // A recording that does not name its architecture is most likely of this machine's.
  const Isa* isa =
      description.architecture.empty() ? &host_isa() : find_isa(architecture_named(description.architecture));
  if (options_.unwinder == nullptr || isa == nullptr) return;
  const auto open = [this, &kept = *description_](const Mapping& mapping, const RecordContext& /*sample*/) {
    return file_of(mapping, kept);
  };
  aggregator_.unwind_with({options_.unwinder, {.open = open}, isa});
}

SharedFile RecordedCode::file_of(const Mapping& mapping, const DataDescription& description) {
  const ModuleIndex index = modules_.module_of(mapping);
  if (const auto known = files_.find(index); known != files_.end()) return known->second;
  if (files_.size() >= kMaxUnwoundFiles) files_.clear();
  const std::vector<RecordedModule> all = modules_.identified(description);
  const RecordedModule& module = all[index_of(index)];
  return files_[index] = std::make_shared<MappedFile>(
             MappedFile{.path = module.path, .kind = module.kind, .file = options_.open_binary(module, all)});
}

void RecordedCode::on_map(const MapRecord& map) {
  // perf names the kernel's mapping after a symbol, and gives that symbol's address as the offset.
  if (map.mode != CpuMode::Kernel || !map.path.starts_with(kPerfKernelName)) return;
  kernel_.text_symbol = map.path.substr(kPerfKernelName.size());
  kernel_.text = RuntimeAddress{raw(map.offset)};
  kernel_.build_id = unpadded_build_id(map.build_id);
}

void RecordedCode::on_kernel_sample() {
  if (std::exchange(has_sampled_kernel_, true) || !options_.name_kernel || !description_) return;
  kernel_.release = description_->kernel;
  const auto listed = description_->build_ids.find(kPerfKernelName);
  if (listed != description_->build_ids.end() && listed->second.size() == 1) kernel_.build_id = *listed->second.begin();
  options_.name_kernel(kernel_, aggregator_.kernel_names());
}

}  // namespace cfgprof
