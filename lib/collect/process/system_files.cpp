#include "collect/process/system_files.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

namespace cfgprof {
namespace {

/// Parses "55d0c000-55d0d000 r-xp 00002000 fe:00 1234     /usr/bin/a name".
std::optional<MapRecord> parse_maps_line(std::string_view line) {
  const auto start = parse_number<std::uint64_t>(take_field(line, "-"), 16);
  const auto end = parse_number<std::uint64_t>(take_field(line), 16);
  const std::string_view rights = take_field(line);
  const auto offset = parse_number<std::uint64_t>(take_field(line), 16);
  const auto major = parse_number<std::uint32_t>(take_field(line, ":"), 16);
  const auto minor = parse_number<std::uint32_t>(take_field(line), 16);
  const auto inode = parse_number<std::uint64_t>(take_field(line));
  if (!start || !end || !offset || !major || !minor || !inode) return std::nullopt;
  line.remove_prefix(std::min(line.find_first_not_of(' '), line.size()));
  return MapRecord{.range = {RuntimeAddress{*start}, RuntimeAddress{*end}},
                   .offset = FileOffset{*offset},
                   .executable = rights.find('x') != std::string_view::npos,
                   .is_writable = rights.find_first_of("ws") != std::string_view::npos,
                   .file = {.major = *major, .minor = *minor, .inode = *inode},
                   .path = line};
}

/// Whether the next file above the first of these mappings is mapped from so far in that its code would have been here.
bool lies_within_file(std::span<const MapRecord> maps) {
  constexpr std::uint64_t kMaxGapsBetweenSegments = 8 << 20;
  const MapRecord& memory = maps.front();
  for (const MapRecord& above : maps.subspan(1)) {
    if (above.range.start - memory.range.end > kMaxGapsBetweenSegments) break;
    if (above.file.inode != 0 && above.file.inode != memory.file.inode) return raw(above.offset) != 0;
  }
  return false;
}

void add_executable_mappings(std::span<const MapRecord> maps, AddressSpace& space) {
  for (; !maps.empty(); maps = maps.subspan(1)) {
    if (!maps.front().executable) continue;
    Mapping mapping = Mapping::of(maps.front());
    mapping.code->replaces_file = mapping.code->backing == Backing::Memory && lies_within_file(maps);
    space.add(std::move(mapping));
  }
}

Nanoseconds clock_ticks(std::string_view number) {
  return parse_number<std::int64_t>(number).value_or(0) *
         (Nanoseconds(std::chrono::seconds(1)) / ::sysconf(_SC_CLK_TCK));
}

}  // namespace

std::vector<MapRecord> parse_maps(std::string_view text) {
  std::vector<MapRecord> maps;
  for (const std::string_view line : split_fields(text, "\n")) {
    if (const std::optional<MapRecord> map = parse_maps_line(line)) maps.push_back(*map);
  }
  return maps;
}

std::string SystemFiles::proc_path(std::string_view relative) const {
  return fmt::format("{}/proc/{}", root_, relative);
}

std::string SystemFiles::proc_path(pid_t tid, std::string_view relative) const {
  return fmt::format("{}/proc/{}/{}", root_, tid, relative);
}

std::string SystemFiles::sys_path(std::string_view relative) const { return fmt::format("{}/sys/{}", root_, relative); }

std::string SystemFiles::log_path(std::string_view relative) const {
  return fmt::format("{}/var/log/{}", root_, relative);
}

std::optional<Process> SystemFiles::read_process(pid_t pid) const {
  const std::optional<ProcessStat> stat = read_stat(pid);
  if (!stat) return std::nullopt;
  Process process{.pid = pid, .parent = stat->parent, .command = stat->command};
  std::vector<pid_t> threads = threads_of(pid);
  std::ranges::partition(threads, [&](pid_t tid) { return tid == pid; });
  process.threads.insert(threads.begin(), threads.end());
  for (const pid_t tid : threads) {
    const Result<std::string> maps = read_file(proc_path(pid, fmt::format("task/{}/maps", tid)));
    if (!maps && maps.error().system_code == EACCES) break;
    // A main thread that has ended is still listed, with no mappings.
    if (!maps || maps->empty()) {
      process.threads.erase(tid);
      continue;
    }
    add_executable_mappings(parse_maps(*maps), *process.space);
    return process;
  }
  return std::nullopt;
}

std::optional<ProcessStat> SystemFiles::read_stat(pid_t pid) const {
  // "12 (any name) S 1 ...", where the name may hold spaces and brackets.
  const std::string stat = read_file(proc_path(pid, "stat")).value_or("");
  const std::size_t name_start = stat.find('(');
  const std::size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos || name_start > name_end) return std::nullopt;
  // After the name come the state, the parent, nine other fields, the four times, four more fields, and the start.
  std::vector<std::string_view> fields = split_fields(std::string_view(stat).substr(name_end + 1));
  fields.resize(20);
  return ProcessStat{.command = stat.substr(name_start + 1, name_end - name_start - 1),
                     .parent = parse_number<pid_t>(fields[1]).value_or(0),
                     .is_zombie = fields[0] == "Z",
                     .started = clock_ticks(fields[19]),
                     .own = {clock_ticks(fields[11]), clock_ticks(fields[12])},
                     .children = {clock_ticks(fields[13]), clock_ticks(fields[14])}};
}

std::optional<std::string> SystemFiles::name_of_thread(pid_t tid) const {
  Result<std::string> name = read_file(proc_path(tid, "comm"));
  if (!name) return std::nullopt;
  if (name->ends_with('\n')) name->pop_back();
  return std::move(*name);
}

bool SystemFiles::exists(pid_t pid) const { return ::access(proc_path(pid, "").c_str(), F_OK) == 0; }

std::vector<pid_t> SystemFiles::threads_of(pid_t pid) const {
  std::vector<pid_t> threads;
  for (const std::string& name : list_folder(proc_path(pid, "task"))) {
    if (const auto tid = parse_number<pid_t>(name)) threads.push_back(*tid);
  }
  return threads;
}

std::vector<pid_t> SystemFiles::children_of(pid_t pid) const {
  std::vector<pid_t> children;
  for (const pid_t tid : threads_of(pid)) {
    const std::string list = read_file(proc_path(pid, fmt::format("task/{}/children", tid))).value_or("");
    for (const pid_t child : parse_numbers(list)) children.push_back(child);
  }
  return children;
}

Result<std::vector<int>> SystemFiles::online_cpus() const {
  return read_cpu_list(sys_path("devices/system/cpu/online"));
}

std::string SystemFiles::cpu_fingerprint() const {
  std::string fingerprint;
  for (const int cpu : online_cpus().value_or(std::vector<int>())) {
    // The kernel makes this folder anew each time that the CPU comes online.
    struct stat status{};
    ::stat(sys_path(fmt::format("devices/system/cpu/cpu{}/topology", cpu)).c_str(), &status);
    fingerprint += fmt::format("{}:{} ", cpu, status.st_ino);
  }
  return fingerprint;
}

Result<std::vector<int>> read_cpu_list(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string list, read_file(path));
  std::vector<int> cpus;
  for (std::string_view span : split_fields(list, ",\n")) {
    const auto first = parse_number<std::uint16_t>(take_field(span, "-"));
    const auto last = span.empty() ? first : parse_number<std::uint16_t>(span);
    if (!first || !last) return fail("{} is not a list of CPUs", path);
    const int end = *last + 1;
    for (int cpu = *first; cpu < end; ++cpu) cpus.push_back(cpu);
  }
  return cpus;
}

CpuTimes SystemFiles::machine_times() const {
  const std::string stat = read_file(proc_path("stat")).value_or("");
  // cpu user nice system idle iowait irq softirq steal guest guest_nice; the first two include the last two.
  std::vector<std::string_view> fields = split_fields(std::string_view(stat).substr(0, stat.find('\n')));
  fields.resize(11);
  const Nanoseconds guests = clock_ticks(fields[9]) + clock_ticks(fields[10]);
  return {clock_ticks(fields[1]) + clock_ticks(fields[2]) - guests, clock_ticks(fields[3]) + guests};
}

std::optional<int> SystemFiles::perf_event_paranoid() const {
  return read_number<int>(proc_path("sys/kernel/perf_event_paranoid"));
}

std::vector<std::string> list_folder(const std::string& path, EntryType type) {
  std::vector<std::string> names;
  DIR* folder = ::opendir(path.c_str());
  if (folder == nullptr) return names;
  while (const dirent* entry = ::readdir(folder)) {  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
    const std::string_view name = static_cast<const char*>(entry->d_name);
    if (name != "." && name != ".." && (type == EntryType::Any || entry->d_type == DT_DIR)) names.emplace_back(name);
  }
  ::closedir(folder);
  return names;
}

}  // namespace cfgprof
