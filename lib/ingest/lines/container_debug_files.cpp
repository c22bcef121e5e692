#include "ingest/lines/container_debug_files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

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
  const std::string_view linked = file_name(outline.debug.link_name);
  const std::string name = linked.empty() ? fmt::format("{}.debug", file_name(binary)) : std::string(linked);
  for (const std::string& place :
       {folder, folder + ".debug/", "/usr/lib/debug" + folder, std::string("/usr/lib/debug/")}) {
    paths.push_back(place + name);
  }
  return paths;
}

bool is_also_at(const FileDescriptor& file, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(file.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 && held.st_dev == named.st_dev &&
         held.st_ino == named.st_ino;
}

}  // namespace

std::vector<FileDescriptor> open_container_debug_files(const MappedFile& binary, const FileOutline& outline) {
  const auto root =
      std::ranges::find_if(binary.roots, [](const std::string& each) { return ::access(each.c_str(), F_OK) == 0; });
  std::vector<FileDescriptor> files;
  if (root == binary.roots.end()) return files;
  if (outline.debug.has_dwarf) {
    // A program that has been replaced is at its path for nobody, and is no container's.
    if (!is_also_at(binary.file, binary.path) && is_also_at(binary.file, *root + binary.path)) {
      files.emplace_back(::fcntl(binary.file.get(), F_DUPFD_CLOEXEC, 0));
    }
    return files;
  }
  for (const std::string& path : usual_debug_paths(binary.path, outline)) {
    FileDescriptor file = open_in_root(*root, path);
    if (file.is_open() && !is_also_at(file, path)) files.push_back(std::move(file));
  }
  return files;
}

}  // namespace cfgprof
