#include "collect/process/file_finder.h"

#include <sys/auxv.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <utility>

#include "collect/process/file_identity.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxAncestors = 8;

/// A path that may lead to a mapped file.
struct CandidatePath {
  std::string path;
  bool is_program = false;  // a /proc/PID/exe link, which may lead to another file
};

std::string link_of_mapping(const SystemFiles& system, const Mapping& mapping, pid_t task) {
  return system.proc_path(task, fmt::format("map_files/{:x}-{:x}", raw(mapping.range.start), raw(mapping.range.end)));
}

/// A process that has ended most likely saw the files that its ancestors see, and may have run their program.
std::vector<pid_t> ancestors_of(const ProcessTable& processes, pid_t pid) {
  std::vector<pid_t> ancestors;
  for (const Process* process = processes.find(pid);
       ancestors.size() < kMaxAncestors && process != nullptr && process->parent != 0;
       process = processes.find(process->parent)) {
    ancestors.push_back(process->parent);
  }
  return ancestors;
}

/// The most reliable paths come first.
std::vector<CandidatePath> candidate_paths(const SystemFiles& system, const ProcessTable& processes,
                                           const Mapping& mapping, const RecordContext& sample) {
  const std::string& path = mapping.code->path;
  std::vector<CandidatePath> candidates;
  const auto add_paths_of = [&](pid_t task) {
    candidates.push_back({system.proc_path(task, "root" + path)});
    candidates.push_back({system.proc_path(task, "exe"), true});
  };
  for (const pid_t task : {sample.tid, sample.pid}) {
    candidates.push_back({link_of_mapping(system, mapping, task)});
    add_paths_of(task);
    if (sample.tid == sample.pid) break;
  }
  for (const pid_t ancestor : ancestors_of(processes, sample.pid)) add_paths_of(ancestor);
  candidates.push_back({path});
  return candidates;
}

/// The link's target may begin with the process's root folder, and end in " (deleted)".
bool links_to(const std::string& link, const std::string& path) {
  std::array<char, PATH_MAX> text{};
  const ssize_t size = ::readlink(link.c_str(), text.data(), text.size());
  const std::string_view target(text.data(), size < 0 ? 0 : static_cast<std::size_t>(size));
  return target.ends_with(path) || target.ends_with(path + " (deleted)");
}

}  // namespace

FileDescriptor open_mapped_file(const SystemFiles& system, const ProcessTable& processes, const Mapping& mapping,
                                const RecordContext& sample) {
  const MappedCode& code = *mapping.code;
  for (const CandidatePath& candidate : candidate_paths(system, processes, mapping, sample)) {
    Result<FileDescriptor> file = open_regular_file(candidate.path);
    if (!file) continue;
    // A program in one subvolume can have the same device and inode numbers as a library in another.
    if (candidate.is_program && volume_of(*file, code.file) != 0 && !links_to(candidate.path, code.path)) continue;
    if (is_same_file(*file, code.file)) return std::move(*file);
  }
  return {};
}

std::vector<std::string> roots_of(const SystemFiles& system, const ProcessTable& processes,
                                  const RecordContext& sample) {
  std::vector<std::string> roots{system.proc_path(sample.tid, "root"), system.proc_path(sample.pid, "root")};
  for (const pid_t ancestor : ancestors_of(processes, sample.pid)) roots.push_back(system.proc_path(ancestor, "root"));
  return roots;
}

bool is_still_mapped(const SystemFiles& system, const Mapping& mapping, pid_t task) {
  return links_to(link_of_mapping(system, mapping, task), mapping.code->path);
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

}  // namespace cfgprof
