#include "collect/aggregate/jit_table.h"

#include "base/log.h"

namespace cfgprof {

SharedFile JitTable::placeholder_for(const RecordContext& sample) {
  Entry& entry = entries_[sample.pid];
  const bool is_first_sample = !std::exchange(entry.is_sampled, true);
  const Process* process = processes_.find(sample.pid);
  if (process == nullptr || process->space->by_end().empty()) return entry.placeholder;
  // A runtime may begin its map at any time, so a process without one is looked at again in each batch.
  if (entry.signs != process->space->jit_signs() || (is_first_sample && !entry.process)) {
    look_for_files(entry, *process, sample);
  }
  if (!entry.process) return nullptr;
  if (!entry.placeholder || !entry.placeholder->jit->offsets.reaches(sample.time)) {
    const JitOffsets offsets = entry.process->dump().is_open() ? JitOffsets(sample.time) : JitOffsets();
    entry.placeholder =
        std::make_shared<MappedFile>(MappedFile{.path = std::string(kAnonymousName),
                                                .kind = ModuleKind::Anonymous,
                                                .jit = MappedJit{entry.process, process->command, offsets}});
  }
  return entry.placeholder;
}

void JitTable::look_for_files(Entry& entry, const Process& process, const RecordContext& sample) {
  entry.signs = process.space->jit_signs();
  entry.process = nullptr;
  entry.placeholder = nullptr;
  std::string refusal;
  std::shared_ptr<const JitProcess> found = JitProcess::find(system_, processes_, process, sample, refusal);
  const auto has_files = [](const auto& each) { return each.second.process != nullptr; };
  if (found && std::cmp_greater_equal(std::ranges::count_if(entries_, has_files), kMaxProcesses)) {
    const auto idle =
        std::ranges::find_if(entries_, [&](const auto& each) { return has_files(each) && !each.second.is_sampled; });
    if (idle != entries_.end()) {
      entries_.erase(idle);
    } else {
      found = nullptr;
      refusal = fmt::format("{} other processes with JIT code are being sampled", kMaxProcesses);
    }
  }
  entry.process = std::move(found);
  if (!refusal.empty() && !std::exchange(entry.has_warned, true)) {
    log_warning("JIT code of {} (pid {}) may stay unnamed: {}", process.command, process.pid, refusal);
  }
}

void JitTable::end_batch() {
  // An ended process is kept for a batch, since samples of it may still be queued.
  std::erase_if(entries_, [&](const auto& each) {
    const auto& [pid, entry] = each;
    if (entry.is_sampled) return false;
    return entry.process ? entry.process->has_ended() : !entry.has_warned || !system_.exists(pid);
  });
  for (auto& [pid, entry] : entries_) {
    entry.is_sampled = false;
    entry.placeholder = nullptr;
  }
}

}  // namespace cfgprof
