#include "query/catalogue/replaced_runs.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <tuple>

#include "base/files/path.h"
#include "base/text.h"
#include "model/code/build_names.h"

namespace cfgprof {
namespace {

/// Where a build was installed: the host, the path and, for a library, the command that used it. The command is there
/// so that upgrading libc and then recording one program does not hide the runs of every other program.
using BuildPlace = std::tuple<std::string, std::string, std::string>;

/// One build in one run.
struct BuildUse {
  const StoredBuild* build;
  std::vector<BuildPlace> places;  // the build ran from one of these
};

/// Whether the module is an identified file, so that other code at the same path means a rebuild.
bool is_known_file(const Module& module) {
  return module.kind == ModuleKind::File && !module.is_provisional() && !module.path.starts_with("/memfd:");
}

/// The paths from which a run may have started a build. Evidence records the build but not the path, and a build can
/// have several paths if it was copied, say to `app.old`.
std::vector<std::string> possible_paths(const StoredBuild& build, const std::string& command, bool is_last_run) {
  constexpr std::size_t kMaxCommandBytes = 15;  // the kernel cuts a command name to this
  std::vector<std::string> paths;
  std::ranges::copy_if(build.paths, std::back_inserter(paths),
                       [&](const std::string& path) { return file_name(path).substr(0, kMaxCommandBytes) == command; });
  if (paths.empty()) paths = build.paths;
  const std::string& last_seen = build.summary.module.path;
  if (is_last_run && std::ranges::count(paths, last_seen) > 0) return {last_seen};
  return paths;
}

/// Lists the builds that a run used, and where they were.
class BuildUses {
 public:
  BuildUses(std::span<const StoredRun> runs, std::span<const StoredBuild> builds) {
    for (const StoredBuild& build : builds) {
      if (is_known_file(build.summary.module)) files_[build.summary.module.identity].build = &build;
    }
    for (const StoredRun& run : runs) {
      for (const StoredRun::Part& part : run.parts) {
        const auto file = files_.find(part.identity);
        if (file != files_.end()) file->second.last_start = std::max(file->second.last_start, run.window.start);
      }
    }
  }

  [[nodiscard]] std::vector<BuildUse> in(const StoredRun& run) const {
    std::vector<BuildUse> uses;
    for (const StoredRun::Part& part : run.parts) {
      const auto file = files_.find(part.identity);
      if (file == files_.end()) continue;
      const auto& [build, last_start] = file->second;
      BuildUse& use = uses.emplace_back(BuildUse{build});
      for (const std::string& path : possible_paths(*build, part.command, run.window.start == last_start)) {
        const bool is_library = is_library_name(file_name(path));
        use.places.emplace_back(run.host, path, is_library ? part.command : "");
      }
    }
    return uses;
  }

 private:
  struct File {
    const StoredBuild* build = nullptr;
    Timestamp last_start;  // of the latest run that used this build
  };
  std::map<std::string_view, File> files_;
};

/// The latest run at a place, and the builds that it used there. One run can have used several.
struct CurrentBuilds {
  const StoredRun* run;
  std::set<const StoredBuild*> builds;

  /// Runs that overlap in time do not replace each other: both builds were in use, perhaps in two containers.
  [[nodiscard]] bool replaces(const StoredRun& other, const StoredBuild* build) const {
    const bool are_disjoint = other.window.end <= run->window.start || run->window.end <= other.window.start;
    return are_disjoint && !builds.contains(build);
  }
};

}  // namespace

std::vector<ReplacedRun> find_replaced_runs(std::span<const StoredRun> runs, std::span<const StoredBuild> builds,
                                            const std::set<std::string>& pinned) {
  std::multimap<std::pair<bool, Timestamp>, const StoredRun*, std::greater<>> latest_first;
  for (const StoredRun& run : runs) {
    const auto is_pinned = [&](const StoredRun::Part& part) { return pinned.contains(part.identity); };
    if (!run.is_import) latest_first.insert({{std::ranges::any_of(run.parts, is_pinned), run.window.start}, &run});
  }

  const BuildUses all_uses(runs, builds);
  std::map<BuildPlace, CurrentBuilds> current;
  std::vector<ReplacedRun> replaced;
  for (const auto& entry : latest_first) {
    const StoredRun& run = *entry.second;
    const std::vector<BuildUse> uses = all_uses.in(run);
    const auto outdated = std::ranges::find_if(uses, [&](const BuildUse& use) {
      return !use.places.empty() && std::ranges::all_of(use.places, [&](const BuildPlace& place) {
        const auto found = current.find(place);
        return found != current.end() && found->second.replaces(run, use.build);
      });
    });
    if (outdated != uses.end()) {
      replaced.push_back({&run, outdated->build});
      continue;
    }
    for (const BuildUse& use : uses) {
      if (use.places.size() != 1) continue;
      CurrentBuilds& there = current.try_emplace(use.places.front(), CurrentBuilds{&run}).first->second;
      if (there.run == &run) there.builds.insert(use.build);
    }
  }
  return replaced;
}

std::string replaced_runs_note(std::span<const ReplacedRun> replaced) {
  const Module& latest = replaced.front().rebuilt->summary.module;
  std::set<std::string_view> paths;
  Timestamp first = Timestamp::max();
  for (const ReplacedRun& each : replaced) {
    paths.insert(each.rebuilt->summary.module.path);
    first = std::min(first, each.run->window.start);
  }
  return fmt::format(
      "left out {} {} of {}{}, which {} rebuilt; --binary {} selects the previous build, and --since {} all runs",
      replaced.size(), replaced.size() == 1 ? "run" : "runs", printable(latest.name()),
      paths.size() > 1 ? fmt::format(" and {} more", paths.size() - 1) : "", paths.size() > 1 ? "were" : "was",
      printable(short_id_of(latest)), iso_time(first));
}

}  // namespace cfgprof
