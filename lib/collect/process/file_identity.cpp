#include "collect/process/file_identity.h"

#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>
#include <sys/utsname.h>

#include <optional>
#include <utility>

#include "collect/perf/attr.h"
#include "collect/perf/kernel.h"
#include "collect/process/system_files.h"

namespace cfgprof {
namespace {

/// Maps a file for a moment, to see which device and inode the kernel reports for it. Nothing of it is read.
class TrialMapping {
 public:
  explicit TrialMapping(const FileDescriptor& file)
      : start_(::mmap(nullptr, 1, PROT_READ, MAP_PRIVATE, file.get(), 0)) {}
  TrialMapping(const TrialMapping&) = delete;
  TrialMapping& operator=(const TrialMapping&) = delete;
  ~TrialMapping() {
    if (start_ != MAP_FAILED) ::munmap(start_, 1);
  }

  [[nodiscard]] RuntimeAddress start() const { return RuntimeAddress{reinterpret_cast<std::uintptr_t>(start_)}; }

 private:
  void* start_;
};

/// The id that a perf record gives the file. Absent if no event can be opened.
std::optional<FileId> id_in_records(const FileDescriptor& file) {
  perf_event_attr attr = idle_attr();
  attr.mmap_data = 1;
  attr.mmap2 = 1;
  const Result<std::unique_ptr<PerfEvent>> event = running_kernel().open(attr, {}, -1);
  if (!event) return std::nullopt;
  const Result<RingMemory> ring = (*event)->map_ring(2);  // a record may hold a path of a whole page
  if (!ring || !(*event)->set_enabled(true)) return std::nullopt;
  const TrialMapping mapping(file);
  std::optional<FileId> id;
  RingReader(*ring).drain([&](ByteView bytes) {
    const Result<Record> record = decode_record(RecordLayout::of(attr), bytes);
    const MapRecord* map = record ? std::get_if<MapRecord>(&*record) : nullptr;
    if (map != nullptr && map->range.contains(mapping.start())) id = map->file;
  });
  return id;
}

std::optional<FileId> id_in_proc(const FileDescriptor& file) {
  const TrialMapping mapping(file);
  const std::string maps = read_file("/proc/thread-self/maps").value_or("");
  for (const MapRecord& map : parse_maps(maps)) {
    if (map.range.start == mapping.start()) return map.file;
  }
  return std::nullopt;
}

bool renumbers_files(const FileDescriptor& file) {
  struct statfs system{};
  return ::fstatfs(file.get(), &system) == 0 &&
         (std::cmp_equal(system.f_type, OVERLAYFS_SUPER_MAGIC) || std::cmp_equal(system.f_type, BTRFS_SUPER_MAGIC));
}

bool have_same_numbers(const FileId& one, const FileId& other) {
  return one.major == other.major && one.minor == other.minor && one.inode == other.inode;
}

/// ext4 gives a deleted file's number to the next new one.
bool generations_agree(const FileId& one, const FileId& other) {
  return one.generation == 0 || other.generation == 0 || one.generation == other.generation;
}

/// An overlay may add high bits to the inode number.
bool has_similar_inode(const FileId& stated, const FileId& id) {
  return static_cast<std::uint32_t>(stated.inode) == static_cast<std::uint32_t>(id.inode) &&
         generations_agree(stated, id);
}

}  // namespace

FileId id_in_stat(const FileDescriptor& file) {
  struct stat status{};
  ::fstat(file.get(), &status);
  return {major(status.st_dev), minor(status.st_dev), status.st_ino, inode_generation(file)};
}

bool is_same_file(const FileDescriptor& file, const FileId& id) {
  const FileId stated = id_in_stat(file);
  if (have_same_numbers(stated, id)) return generations_agree(stated, id);
  if (!renumbers_files(file)) return false;
  // For a file in an overlay, records and /proc each give either the overlay's numbers or those of the layer that holds
  // it now, depending on the kernel's release. So map the file, and see which numbers are reported.
  const std::optional<FileId> recorded = id_in_records(file);
  if (recorded && have_same_numbers(*recorded, id)) return generations_agree(*recorded, id);
  const std::optional<FileId> listed = id_in_proc(file);
  if (listed && have_same_numbers(*listed, id)) return generations_agree(stated, id);
  return !recorded && has_similar_inode(stated, id);
}

bool is_recorded_file(const FileDescriptor& file, const FileId& id) {
  return (renumbers_files(file) && has_similar_inode(id_in_stat(file), id)) || is_same_file(file, id);
}

std::uint64_t volume_of(const FileDescriptor& file, const FileId& id) {
  struct stat status{};
  if (!has_virtual_device(id) || ::fstat(file.get(), &status) != 0) return 0;
  return status.st_dev == makedev(id.major, id.minor) ? 0 : status.st_dev;
}

std::string origin_of(const FileId& id, std::uint64_t volume) {
  utsname system{};
  ::uname(&system);
  return fmt::format("{}/{}.{}{}/{}/{}", static_cast<const char*>(system.nodename), id.major, id.minor,
                     volume == 0 ? "" : fmt::format(".{}", volume), id.inode, id.generation);
}

std::uint32_t inode_generation(const FileDescriptor& file) {
  long generation = 0;
  return ::ioctl(file.get(), FS_IOC_GETVERSION, &generation) == 0 ? static_cast<std::uint32_t>(generation) : 0;
}

}  // namespace cfgprof
