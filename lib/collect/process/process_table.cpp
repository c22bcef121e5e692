#include "collect/process/process_table.h"

#include <utility>

namespace cfgprof {

void ProcessTable::apply(const Record& record) {
  if (const auto* map = std::get_if<MapRecord>(&record)) on_map(*map);
  if (const auto* comm = std::get_if<CommRecord>(&record)) on_comm(*comm);
  if (const auto* fork = std::get_if<ForkRecord>(&record)) on_fork(*fork);
  if (const auto* exit = std::get_if<ExitRecord>(&record)) on_exit(*exit);
  // The lost records may have changed any process, so each is read again when it is next needed.
  if (const auto* lost = std::get_if<LostRecord>(&record); lost != nullptr && !lost->samples_only) ++losses_;
}

const Process& ProcessTable::get(pid_t pid) { return entry(pid).process; }

const std::string& ProcessTable::thread_name(pid_t pid, pid_t tid) {
  Process& process = entry(pid).process;
  if (tid == pid || !process.threads.contains(tid)) return process.command;
  const auto [name, is_new] = process.thread_names.try_emplace(tid, process.command);
  if (is_new && hooks_.read_thread_name) name->second = hooks_.read_thread_name(tid).value_or(process.command);
  return name->second;
}

bool ProcessTable::refresh(pid_t pid) {
  Entry& found = entry(pid);
  if (std::exchange(found.refreshed, true)) return false;
  const AddressSpace& known = *found.process.space;
  if (known.by_end().empty()) return read(found);
  const std::optional<Process> present = hooks_.read ? hooks_.read(pid) : std::nullopt;
  if (!present) return false;
  // /proc is ahead of the records, perhaps by an exec, so it only fills the gaps between the known mappings.
  for (const auto& [end, mapping] : known.by_end()) present->space->add(mapping);
  found.process.space = present->space;
  return true;
}

const Process* ProcessTable::find(pid_t pid) const {
  const auto found = entries_.find(pid);
  return found == entries_.end() ? nullptr : &found->second.process;
}

void ProcessTable::sweep(const std::function<bool(pid_t)>& exists) {
  std::vector<pid_t> gone;
  for (auto& [pid, known] : entries_) {
    const bool was_missing = std::exchange(known.missing, !exists(pid));
    if (was_missing && known.missing) gone.push_back(pid);
    known.refreshed = false;
  }
  for (const pid_t pid : gone) forget(pid);
}

ProcessTable::Entry& ProcessTable::entry(pid_t pid) {
  const auto [position, is_new] = entries_.try_emplace(pid);
  Entry& found = position->second;
  if (is_new) {
    found.process.pid = pid;
    found.process.threads = {pid};
    if (auto ended = ended_commands_.extract(pid)) found.process.command = std::move(ended.mapped());
  }
  if (is_new || found.losses_seen != losses_) read(found);
  return found;
}

ProcessTable::Entry& ProcessTable::replace(Process process) {
  const pid_t pid = process.pid;
  return entries_.insert_or_assign(pid, Entry{std::move(process), losses_}).first->second;
}

bool ProcessTable::read(Entry& entry) const {
  entry.losses_seen = losses_;
  if (!hooks_.read) return false;
  std::optional<Process> present = hooks_.read(entry.process.pid);
  if (!present) {
    // Its mappings may be out of date, and a dropped sample is better than one attributed to the wrong program.
    entry.process.space = std::make_shared<AddressSpace>();
    return false;
  }
  entry.process = std::move(*present);
  return true;
}

void ProcessTable::on_map(const MapRecord& record) {
  if (!record.executable || record.mode == CpuMode::Kernel || record.mode == CpuMode::GuestKernel) return;
  add_mapping(record.pid, Mapping::of(record));
}

void ProcessTable::add_mapping(pid_t pid, Mapping mapping) {
  Process& process = entry(pid).process;
  if (process.space.use_count() > 1) process.space = std::make_shared<AddressSpace>(*process.space);
  process.space->add(std::move(mapping));
}

void ProcessTable::on_comm(const CommRecord& record) {
  if (record.is_exec) {
    const Process* before = find(record.pid);
    replace({.pid = record.pid,
             .parent = before != nullptr ? before->parent : 0,
             .command = std::string(record.name),
             .threads = {record.pid}});
    return;
  }
  Process& process = entry(record.pid).process;
  process.threads.insert(record.tid);
  (record.tid == record.pid ? process.command : process.thread_names[record.tid]) = record.name;
}

void ProcessTable::on_fork(const ForkRecord& record) {
  if (record.pid == record.parent_pid || record.synthesized) {
    entry(record.pid).process.threads.insert(record.tid);
    if (record.synthesized || record.tid == record.pid) return;
    std::string inherited = thread_name(record.pid, record.parent_tid);
    entry(record.pid).process.thread_names.try_emplace(record.tid, std::move(inherited));
    return;
  }
  const Process& parent = entry(record.parent_pid).process;
  replace({.pid = record.pid,
           .parent = parent.pid,
           .command = parent.command,
           .threads = {record.tid},
           .space = parent.space});
}

void ProcessTable::on_exit(const ExitRecord& record) {
  const auto found = entries_.find(record.pid);
  if (found == entries_.end()) return;
  std::set<pid_t>& threads = found->second.process.threads;
  threads.erase(record.tid);
  found->second.process.thread_names.erase(record.tid);
  if (!threads.empty()) return;
  constexpr std::size_t kMaxEndedCommands = 1024;
  if (ended_commands_.size() >= kMaxEndedCommands) ended_commands_.clear();
  ended_commands_[record.pid] = std::move(found->second.process.command);
  forget(record.pid);
}

void ProcessTable::forget(pid_t pid) {
  entries_.erase(pid);
  if (hooks_.ended) hooks_.ended(pid);
}

}  // namespace cfgprof
