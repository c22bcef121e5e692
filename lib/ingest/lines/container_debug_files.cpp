#include "ingest/lines/container_debug_files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "binary/debug/debug_search.h"
#include "collect/process/process_root.h"

namespace cfgprof {
namespace {

bool is_also_at(const FileDescriptor& file, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(file.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

/// The root folder in which the binary is at its own path. Once a container has ended, its ancestors' root is the
/// host's, where the container must not choose which files are opened. A program that has been replaced has none.
FileDescriptor open_root_of(const MappedFile& binary) {
  for (const std::string& path : binary.roots) {
    FileDescriptor root = open_file(path, O_PATH | O_DIRECTORY).value_or(FileDescriptor());
    if (!root.is_open()) continue;
    const FileDescriptor found = open_in_root(path_of_descriptor(root), binary.path);
    return is_also_at(binary.file, path_of_descriptor(found)) ? std::move(root) : FileDescriptor();
  }
  return {};
}

}  // namespace

std::vector<FileDescriptor> open_container_debug_files(const MappedFile& binary, const FileOutline& outline) {
  const FileDescriptor root = open_root_of(binary);
  std::vector<FileDescriptor> files;
  if (!root.is_open()) return files;
  if (outline.debug.has_dwarf) {
    if (!is_also_at(binary.file, binary.path)) files.emplace_back(::fcntl(binary.file.get(), F_DUPFD_CLOEXEC, 0));
    return files;
  }
  for (const std::string& path : usual_debug_paths(binary.path, outline.module.build_id, outline.debug.link_name)) {
    FileDescriptor file = open_in_root(path_of_descriptor(root), path);
    if (file.is_open() && !is_also_at(file, path)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace cfgprof
