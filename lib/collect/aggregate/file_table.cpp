#include "collect/aggregate/file_table.h"

#include <sys/stat.h>

#include <limits>
#include <utility>

#include "base/clocks.h"
#include "collect/process/file_finder.h"
#include "collect/process/file_identity.h"

namespace cfgprof {
namespace {

Nanoseconds wall_time_of(const RecordContext& sample) {
  return read_clock(CLOCK_REALTIME) - (monotonic_time() - Nanoseconds(sample.time));
}

bool is_64_bit(const Mapping& vdso) { return raw(vdso.range.start) > std::numeric_limits<std::uint32_t>::max(); }

template <typename Map>
void drop_idle(Map& entries) {
  const int limit = entries.size() > FileTable::kMaxOpenFiles ? 1 : FileTable::kMaxIdleBatches;
  for (auto entry = entries.begin(); entry != entries.end();) {
    entry = entry->second.idle_batches++ >= limit ? entries.erase(entry) : std::next(entry);
  }
}

}  // namespace

SharedFile FileTable::file_of(const Mapping& mapping, const RecordContext& sample) {
  const SharedFile file = mapping.code->kind == ModuleKind::File ? real_file(mapping, sample) : nullptr;
  return file ? file : placeholder(mapping);
}

ModuleIndex FileTable::module_of(const Mapping& mapping, const RecordContext& sample) {
  return position_of(file_of(mapping, sample));
}

std::optional<CodeLocation> FileTable::locate_jit(RuntimeAddress address, const RecordContext& sample, JitUse use) {
  SharedFile file = jits_.placeholder_for(sample);
  if (!file || (use == JitUse::Branches && !file->jit->process->dump().is_open())) return std::nullopt;
  const std::optional<FileOffset> offset = file->jit->offsets.offset_of(address, sample.time, use);
  if (!offset) return std::nullopt;
  return CodeLocation{position_of(std::move(file)), *offset};
}

ModuleIndex FileTable::position_of(SharedFile file) {
  const auto [position, is_new] = positions_.try_emplace(file.get(), module_index(batch_.size()));
  if (is_new) batch_.push_back(std::move(file));
  return position->second;
}

std::vector<SharedFile> FileTable::take() {
  drop_idle(by_inode_);
  drop_idle(by_name_);
  jits_.end_batch();
  positions_.clear();
  return std::exchange(batch_, {});
}

FileTable::Version FileTable::version_of(const FileDescriptor& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  return {status.st_size, to_duration(status.st_mtim), to_duration(status.st_ctim)};
}

FileTable::Key FileTable::key_of(const MappedCode& code) {
  const FileId& id = code.file;
  return {id.major, id.minor, id.inode, code.volume, has_virtual_device(id) ? code.path : ""};
}

std::optional<SharedFile> FileTable::known_file(const MappedCode& code, Nanoseconds sampled) {
  const auto found = by_inode_.find(key_of(code));
  if (found == by_inode_.end()) return std::nullopt;
  Entry& known = found->second;
  if (code.file.generation != 0 && known.generation != 0 && code.file.generation != known.generation)
    return SharedFile();
  const Version present = version_of(known.file->file);
  const bool rewritten = present.size != known.version.size || present.modified != known.version.modified;
  const bool ran_before = sampled < present.changed && present.changed <= read_clock(CLOCK_REALTIME);
  if (rewritten && !ran_before) return std::nullopt;
  known.idle_batches = 0;
  return known.file;
}

SharedFile FileTable::real_file(const Mapping& mapping, const RecordContext& sample) {
  MappedCode& code = *mapping.code;
  const Nanoseconds sampled = wall_time_of(sample);
  if (const std::optional<SharedFile> known = known_file(code, sampled)) return *known;

  FileDescriptor opened = open_mapped_file(system_, processes_, mapping, sample);
  if (!opened.is_open()) return nullptr;
  // No record says which subvolume holds a file, so there each new mapping's file is opened before it is recognised.
  if (const std::uint64_t volume = volume_of(opened, code.file); std::exchange(code.volume, volume) != volume) {
    if (const std::optional<SharedFile> known = known_file(code, sampled)) return *known;
  }
  const Version version = version_of(opened);
  // A file that was written since the sample no longer holds the code that ran. A time in the future comes from another
  // machine's clock, and is ignored.
  if (sampled < version.modified && version.modified <= read_clock(CLOCK_REALTIME)) return nullptr;
  const std::uint32_t generation = inode_generation(opened);
  SharedFile file = std::make_shared<MappedFile>(MappedFile{.path = code.path,
                                                            .file = std::move(opened),
                                                            .origin = origin_of(code.file, code.volume),
                                                            .roots = roots_of(system_, processes_, sample)});
  by_inode_.insert_or_assign(key_of(code), Entry{file, version, generation});
  sink_.file_sampled(file);
  return file;
}

SharedFile FileTable::placeholder(const Mapping& mapping) {
  const MappedCode& code = *mapping.code;
  const bool is_our_vdso = code.kind == ModuleKind::Vdso && is_64_bit(mapping);
  const std::string origin = code.kind == ModuleKind::File ? origin_of(code.file, code.volume) : "";
  SharedFile* file = &vdso_;
  if (!is_our_vdso) {
    Entry& entry = by_name_[origin + code.path];
    entry.idle_batches = 0;
    file = &entry.file;
  }
  if (!*file) {
    *file = std::make_shared<MappedFile>(MappedFile{.path = code.path,
                                                    .kind = code.kind,
                                                    .file = is_our_vdso ? copy_vdso(system_) : FileDescriptor(),
                                                    .origin = origin});
    sink_.file_sampled(*file);
  }
  return *file;
}

}  // namespace cfgprof
