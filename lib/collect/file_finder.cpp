#include "collect/file_finder.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <utility>

namespace cfgprof {
namespace {

constexpr int kMostAncestors = 8;

/// On these, stat gives another device than a mapping does, and an overlay may add high bits to the inode number.
bool renumbers_files(const FileDescriptor& file) {
  struct statfs system{};
  return ::fstatfs(file.get(), &system) == 0 &&
         (std::cmp_equal(system.f_type, OVERLAYFS_SUPER_MAGIC) || std::cmp_equal(system.f_type, BTRFS_SUPER_MAGIC));
}

std::vector<std::string> ways_to(const SystemFiles& system, const ProcessTable& processes, const Mapping& mapping,
                                 const RecordContext& sample) {
  const std::string& path = mapping.code->path;
  std::vector<std::string> ways;
  for (const pid_t task : {sample.tid, sample.pid}) {
    ways.push_back(
        system.proc_path(task, fmt::format("map_files/{:x}-{:x}", raw(mapping.range.start), raw(mapping.range.end))));
    ways.push_back(system.proc_path(task, "root" + path));
    ways.push_back(system.proc_path(task, "exe"));
    if (sample.tid == sample.pid) break;
  }
  ways.push_back(path);
  // A process that has ended most likely saw the files that its ancestors see, and may have run their program.
  const Process* process = processes.find(sample.pid);
  for (int step = 0; step < kMostAncestors && process != nullptr && process->parent != 0; ++step) {
    ways.push_back(system.proc_path(process->parent, "root" + path));
    ways.push_back(system.proc_path(process->parent, "exe"));
    process = processes.find(process->parent);
  }
  return ways;
}

}  // namespace

bool is_same_file(const FileDescriptor& file, const FileId& id) {
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return false;
  const bool exact = status.st_ino == id.inode && status.st_dev == makedev(id.major, id.minor);
  const bool low_bits_agree = static_cast<std::uint32_t>(status.st_ino) == static_cast<std::uint32_t>(id.inode);
  if (!exact && !(low_bits_agree && renumbers_files(file))) return false;
  // ext4 gives a deleted file's number to the next new one.
  const std::uint32_t generation = inode_generation(file);
  return generation == 0 || id.generation == 0 || generation == id.generation;
}

FileDescriptor open_mapped_file(const SystemFiles& system, const ProcessTable& processes, const Mapping& mapping,
                                const RecordContext& sample) {
  for (const std::string& way : ways_to(system, processes, mapping, sample)) {
    Result<FileDescriptor> file = open_regular_file(way);
    if (file && is_same_file(*file, mapping.code->file)) return std::move(*file);
  }
  return {};
}

FileDescriptor copy_vdso(const SystemFiles& system) {
  const std::optional<Process> self = system.read_process(::getpid());
  const Mapping* vdso = self ? self->space->find(RuntimeAddress{::getauxval(AT_SYSINFO_EHDR)}) : nullptr;
  Result<FileDescriptor> copy = make_memory_file("vdso");
  if (vdso == nullptr || !copy) return {};
  const auto* start = reinterpret_cast<const char*>(raw(vdso->range.start));  // NOLINT(performance-no-int-to-ptr)
  if (!write_all(copy->get(), {start, vdso->range.size()})) return {};
  ::lseek(copy->get(), 0, SEEK_SET);
  return std::move(*copy);
}

std::string origin_of(const FileId& id) {
  utsname system{};
  ::uname(&system);
  return fmt::format("{}/{}.{}/{}/{}", static_cast<const char*>(system.nodename), id.major, id.minor, id.inode,
                     id.generation);
}

std::uint32_t inode_generation(const FileDescriptor& file) {
  long generation = 0;
  return ::ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 ? static_cast<std::uint32_t>(generation) : 0;
}

}  // namespace cfgprof
