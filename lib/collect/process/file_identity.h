#pragma once

#include <cstdint>
#include <string>

#include "base/files/file.h"
#include "collect/perf/record.h"

namespace cfgprof {

// A mapping names its file by the kernel's own device and inode numbers. On btrfs and overlayfs, stat gives others.

/// The id that stat gives, which the functions below accept too.
FileId id_in_stat(const FileDescriptor& file);

/// Whether a mapping of this file would have that id. Where `volume_of` is not zero, so may those of other files.
bool is_same_file(const FileDescriptor& file, const FileId& id);

/// The same for an id that was recorded earlier, perhaps before the file system was last mounted.
bool is_recorded_file(const FileDescriptor& file, const FileId& id);

/// Subvolumes of btrfs share a mapping's device and reuse inode numbers, and an overlay's layers can too. This number
/// tells them apart. It is zero where the id is enough.
std::uint64_t volume_of(const FileDescriptor& file, const FileId& id);

/// Whether the device is virtual, not a disk, and so may hold several files with one inode number.
inline bool has_virtual_device(const FileId& id) { return id.major == 0; }

/// HOST/MAJOR.MINOR/INODE/GENERATION, with .VOLUME after the minor number unless that is zero.
std::string origin_of(const FileId& id, std::uint64_t volume);

/// The inode's generation number, or zero if the file system has none.
std::uint32_t inode_generation(const FileDescriptor& file);

}  // namespace cfgprof
