#include "binary/debug/debug_search.h"

#include <algorithm>
#include <cstdlib>

#include "base/files/audience.h"
#include "base/files/path.h"
#include "binary/debug/debuginfod.h"

namespace cfgprof {
namespace {

constexpr const char* kSystemDirectory = "/usr/lib/debug";

std::string folder_of(const std::string& path) { return path.substr(0, path.rfind('/') + 1); }

std::string build_id_path(std::string_view directory, std::string_view id, std::string_view ending) {
  return fmt::format("{}/.build-id/{}/{}{}", directory, id.substr(0, 2), id.substr(2), ending);
}

std::vector<std::string> debug_paths_by_name(const std::string& binary, std::string_view link_name,
                                             std::span<const std::string> directories) {
  const std::string folder = folder_of(binary);
  const std::string own_name(file_name(binary));
  std::vector<std::string> names{own_name + ".debug", own_name};
  if (const std::string_view linked = file_name(link_name); !linked.empty() && linked != names.front()) {
    names.emplace(names.begin(), linked);
  }
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (name != own_name) paths.push_back(folder + name);
    paths.push_back(fmt::format("{}.debug/{}", folder, name));
    for (const std::string& directory : directories) {
      paths.push_back(fmt::format("{}/{}", directory, name));
      paths.push_back(fmt::format("{}/{}{}", directory, folder, name));
    }
  }
  return paths;
}

/// One search for the debug file of a binary. It keeps the reasons for rejecting candidates, for the error message.
class DebugFileFinder {
 public:
  DebugFileFinder(const ElfImage& image, const DebugSearch& options)
      : image_(image),
        build_id_(image.build_id()),
        directories_(options.debug_directories),
        downloads_(options.may_download && debuginfod_is_configured()) {
    directories_.emplace_back(kSystemDirectory);
  }

  [[nodiscard]] std::vector<std::string> by_build_id(const std::string& id) const {
    std::vector<std::string> paths;
    if (id.size() <= 2) return paths;
    for (const std::string& directory : directories_) paths.push_back(build_id_path(directory, id, ".debug"));
    return paths;
  }

  Result<DebugFile> run(std::vector<std::string> binaries, const StoredLines* stored) {
    std::optional<DebugFile> found = first_with_dwarf(binaries);
    if (!found) found = first_with_dwarf(separate_files(binaries));
    const bool uses_stored = !found && stored != nullptr && stored->has_dwarf();
    if (uses_stored) found = open_stored(*stored);
    if (!found && downloads_ && !build_id_.empty()) {
      const Result<std::string> copy = fetch_debug_file(build_id_);
      if (copy) found = first_with_dwarf({*copy});
      if (!copy) add_reason(copy.error().message);
    }
    if (!found) {
      if (link_) add_reason(fmt::format("its debug file is called {}", file_name(link_->name)));
      return fail(
          "found no debug information for {}; build it with -g, install its debug package, or give --debug-dir{}",
          image_.path(), reasons_);
    }
    if (const auto part = found->alt_link()) RETURN_IF_ERROR(add_supplementary_file(*found, *part));
    binaries.push_back(found->path());
    found->set_split_places(split_places(binaries));
    if (!uses_stored) note_shown_file(found->path());
    return std::move(*found);
  }

 private:
  void add_reason(const std::string& text) {
    if (reasons_.find(text) == std::string::npos) reasons_ += "\n  " + text;
  }

  [[nodiscard]] std::vector<std::string> separate_files(std::span<const std::string> binaries) const {
    std::vector<std::string> paths = by_build_id(build_id_);
    for (const std::string& binary : binaries) {
      std::ranges::move(debug_paths_by_name(binary, link_ ? link_->name : "", directories_), std::back_inserter(paths));
    }
    return paths;
  }

  /// A package is named after its binary or debug file, and lies beside one of them or in a debug directory.
  [[nodiscard]] DebugFile::SplitPlaces split_places(std::span<const std::string> files) const {
    const auto add = [](std::vector<std::string>& list, const std::string& item) {
      if (std::ranges::find(list, item) == list.end()) list.push_back(item);
    };
    DebugFile::SplitPlaces places;
    std::vector<std::string> names;
    for (const std::string& file : files) {
      for (const std::string& path : {file, real_path(file)}) {
        add(places.folders, folder_of(path));
        const std::string name(file_name(path));
        add(names, name + ".dwp");
        if (name.ends_with(".debug")) add(names, name.substr(0, name.rfind('.')) + ".dwp");
      }
    }
    for (const std::string& directory : directories_) add(places.folders, directory + '/');
    for (const std::string& folder : places.folders) {
      for (const std::string& name : names) places.packages.push_back(folder + name);
    }
    return places;
  }

  [[nodiscard]] bool is_of_this_build(const DebugFile& file) const {
    if (!build_id_.empty()) return file.build_id() == build_id_;
    if (link_ && file.checksum() == link_->checksum) return true;
    const Result<ElfImage> other = ElfImage::open(file.path());
    return other && other->code_hash() == image_.code_hash();
  }

  std::optional<DebugFile> first_with_dwarf(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      Result<DebugFile> file = DebugFile::open(path);
      if (!file) {
        if (file.error().system_code == EACCES) add_reason(file.error().message);
        continue;
      }
      if (!is_of_this_build(*file)) {
        add_reason(path + " is of another build");
        continue;
      }
      if (!link_) link_ = file->link();
      const Result<bool> has_dwarf = file->read_dwarf();
      if (!has_dwarf) add_reason(has_dwarf.error().message);
      if (has_dwarf.value_or(false)) return std::move(*file);
    }
    return std::nullopt;
  }

  /// Its writer has checked that it is of this build.
  std::optional<DebugFile> open_stored(const StoredLines& stored) {
    Result<DebugFile> file = DebugFile::open(stored.path());
    const Result<bool> has_dwarf = file.and_then([](DebugFile& opened) { return opened.read_dwarf(); });
    if (!has_dwarf) add_reason(has_dwarf.error().message);
    if (!has_dwarf.value_or(false)) return std::nullopt;
    file->disown();
    return std::move(*file);
  }

  Result<> add_supplementary_file(DebugFile& file, const DebugFile::AltLink& wanted) const {
    const auto use = [&](const std::string& path) {
      Result<DebugFile> part = DebugFile::open(path);
      // A supplementary file may hold only strings, and no units.
      if (!part || part->build_id() != wanted.build_id || !part->read_dwarf() || part->dwarf() == nullptr) return false;
      file.use_supplementary_file(std::move(*part));
      return true;
    };
    std::vector<std::string> paths = by_build_id(wanted.build_id);
    paths.push_back(wanted.path.starts_with('/') ? wanted.path : folder_of(real_path(file.path())) + wanted.path);
    for (const std::string& directory : directories_) {
      paths.push_back(fmt::format("{}/{}", directory, file_name(wanted.path)));
      if (wanted.path.starts_with(kSystemDirectory)) {
        paths.push_back(directory + wanted.path.substr(std::string_view(kSystemDirectory).size()));
      }
    }
    if (std::ranges::any_of(paths, use)) return {};
    if (downloads_ && fetch_debug_file(wanted.build_id).map(use).value_or(false)) return {};
    return fail("{} keeps part of its DWARF in {}, which was not found; give its folder with --debug-dir", file.path(),
                wanted.path);
  }

  const ElfImage& image_;
  std::string build_id_;
  std::vector<std::string> directories_;
  bool downloads_;
  std::optional<DebugFile::Link> link_;
  std::string reasons_;
};

}  // namespace

Result<DebugFile> find_debug_file(const ElfImage& image, std::span<const std::string> paths, const DebugSearch& search,
                                  const StoredLines* stored) {
  std::vector<std::string> binaries{image.path()};
  std::ranges::remove_copy(paths, std::back_inserter(binaries), image.path());
  return DebugFileFinder(image, search).run(std::move(binaries), stored);
}

std::vector<std::string> usual_debug_paths(const std::string& binary, const std::string& build_id,
                                           std::string_view link_name) {
  std::vector<std::string> paths = debug_paths_by_name(binary, link_name, std::vector<std::string>{kSystemDirectory});
  if (build_id.size() > 2) paths.insert(paths.begin(), build_id_path(kSystemDirectory, build_id, ".debug"));
  return paths;
}

std::vector<std::string> find_symbol_files(const ElfImage& image, std::span<const std::string> paths,
                                           DebugSearch search) {
  search.may_download = false;
  std::vector<std::string> found = DebugFileFinder(image, search).by_build_id(image.build_id());
  std::erase_if(found, [&](const std::string& path) {
    const Result<DebugFile> file = DebugFile::open(path);
    return !file || file->build_id() != image.build_id();
  });
  if (!found.empty() || search.debug_directories.empty()) return found;
  // The full search is slow, because it decompresses DWARF.
  if (const Result<DebugFile> file = find_debug_file(image, paths, search)) found.push_back(file->path());
  return found;
}

namespace {

std::vector<std::string> perf_caches() {
  std::vector<std::string> directories;
  if (const char* const cache = std::getenv("PERF_BUILDID_DIR")) directories.emplace_back(cache);
  if (const char* const home = std::getenv("HOME")) directories.push_back(std::string(home) + "/.debug");
  return directories;
}

}  // namespace

std::vector<std::string> kallsyms_candidates(const std::string& build_id) {
  std::vector<std::string> paths = perf_caches();
  for (std::string& path : paths) path += fmt::format("/[kernel.kallsyms]/{}/kallsyms", build_id);
  return paths;
}

std::vector<std::string> binary_candidates(const std::string& path, std::span<const std::string> build_ids) {
  std::vector<std::string> paths;
  if (path.starts_with('/')) paths = {path, kSystemDirectory + path};
  std::vector<std::string> directories = perf_caches();
  directories.insert(directories.end(), {kSystemDirectory, "/usr/lib"});
  for (const std::string& directory : directories) {
    for (const std::string& id : build_ids) {
      // An entry of perf's cache is a folder; before Linux 4.8 it was the file itself.
      for (const char* ending : {"/elf", "/vdso", "", ".debug"}) paths.push_back(build_id_path(directory, id, ending));
    }
  }
  return paths;
}

}  // namespace cfgprof
