#include "ingest/lines/container_debug_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "base/files/path.h"
#include "collect/process/process_root.h"

namespace cfgprof {
namespace {

std::vector<std::string> usual_debug_paths(const std::string& binary, const FileOutline& outline) {
  std::vector<std::string> paths;
  const std::string& id = outline.module.build_id;
  if (id.size() > 2)
    paths.push_back(fmt::format("/usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2)));
  const std::string folder = binary.substr(0, binary.rfind('/') + 1);
  const std::string own_name(file_name(binary));
  std::vector<std::string> names{own_name + ".debug"};
  if (const std::string_view linked = file_name(outline.debug.link_name); !linked.empty() && linked != names.front()) {
    names.emplace(names.begin(), linked);
  }
  for (const std::string& name : names) {
    for (const std::string& place :
         {folder, folder + ".debug/", "/usr/lib/debug" + folder, std::string("/usr/lib/debug/")}) {
      paths.push_back(place + name);
    }
  }
  paths.push_back("/usr/lib/debug" + binary);
  return paths;
}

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
  for (const std::string& path : usual_debug_paths(binary.path, outline)) {
    FileDescriptor file = open_in_root(path_of_descriptor(root), path);
    if (file.is_open() && !is_also_at(file, path)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace cfgprof
