#include "ingest/jit/live_jits.h"

#include <fcntl.h>

#include <algorithm>

#include "base/clocks.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxJitCodeOfBatch = std::size_t{4} << 20;
constexpr std::chrono::seconds kMaxJitScanOfBatch{5};

FileDescriptor second_descriptor(const FileDescriptor& file) {
  return FileDescriptor(::fcntl(file.get(), F_DUPFD_CLOEXEC, 0));
}

}  // namespace

LiveJits::Followed& LiveJits::followed(const std::shared_ptr<const JitProcess>& process) {
  if (const auto known = processes_.find(process); known != processes_.end()) return known->second;
  Followed state{
      .files = {.dump = {JitFormat::Jitdump, process->dump_path()}, .map = {JitFormat::PerfMap, process->map_path()}}};
  state.files.dump.set_file(second_descriptor(process->dump()));
  state.files.map.set_file(second_descriptor(process->first_map()));
  look_again(*process, state);
  return processes_.emplace(process, std::move(state)).first->second;
}

void LiveJits::look_again(const JitProcess& process, Followed& state) {
  if (state.has_ended) return;  // a later map would be another process's
  // The end comes first, so that a map that is written on exit cannot fall between the two.
  state.has_ended = process.has_ended();
  if (state.has_ended) {
    state.files.dump.set_final();
    state.files.map.set_final();
  }
  Result<FileDescriptor> map = process.open_map();
  if (map && map->is_open()) state.files.map.set_file(std::move(*map));
  if (!map && process.writes_snapshots()) state.files.map.warn(map.error().message);
}

void LiveJits::refresh() {
  std::erase_if(processes_, [](const auto& entry) { return entry.first.expired(); });
  for (auto& [known, state] : processes_) {
    if (const auto process = known.lock()) look_again(*process, state);
  }
}

bool LiveJits::is_complete(const std::shared_ptr<const JitProcess>& process, Timestamp time) {
  constexpr std::chrono::milliseconds kTimeToWriteSnapshot{500};
  const Followed& state = followed(process);
  if (state.has_ended) return true;
  // A runtime may buffer what it writes, but it writes in order.
  if (state.files.dump.has_file()) return state.files.dump.modified() >= time;
  const Timestamp modified = state.files.map.modified();
  return modified >= time &&
         (!process->writes_snapshots() || modified + kTimeToWriteSnapshot < Timestamp(read_clock(CLOCK_REALTIME)));
}

JitRewriter LiveJits::rewriter_for(CollectedBatch& collected) {
  JitRewriter::Modules modules;
  for (std::size_t index = 0; index < collected.files.size(); ++index) {
    const MappedFile& file = *collected.files[index];
    if (!file.jit) continue;
    Followed& state = followed(file.jit->process);
    state.last_use = ++uses_;
    modules.placeholders[module_index(index)] = {&state.files, file.jit->command, file.jit->offsets};
  }
  modules.is_anonymous = [&files = collected.files](ModuleIndex module) {
    return files[index_of(module)]->kind == ModuleKind::Anonymous;
  };
  modules.add = [&files = collected.files](const Module& module) {
    files.push_back(
        std::make_shared<MappedFile>(MappedFile{.path = module.path, .kind = module.kind, .module = module}));
    return module_index(files.size() - 1);
  };
  return {std::move(modules),
          {.parser = parser_,
           .architecture = architecture_,
           .max_entries = kMaxIndexEntries,
           .code_bytes_left = kMaxJitCodeOfBatch,
           .deadline = monotonic_time() + kMaxJitScanOfBatch,
           .make_room = [this](const JitNames& growing) { make_room(growing); }},
          AnonymousBranches::Drop};
}

void LiveJits::make_room(const JitNames& growing) {
  std::size_t entries = 0;
  std::vector<std::pair<std::uint64_t, JitNames*>> by_use;
  for (auto& [process, state] : processes_) {
    for (JitNames* names : {&state.files.dump, &state.files.map}) {
      entries += names->index_size();
      by_use.emplace_back(state.last_use, names);
    }
  }
  if (entries <= kMaxIndexEntries) return;
  // Most of an old process's entries are dead, and a file whose index is freed must be scanned again.
  entries = 0;
  for (const auto& [last_use, names] : by_use) {
    names->forget_replaced();
    entries += names->index_size();
  }
  std::ranges::sort(by_use);
  for (const auto& [last_use, names] : by_use) {
    if (entries <= kMaxIndexEntries) return;
    if (names == &growing) continue;
    entries -= names->index_size();
    names->forget();
  }
}

}  // namespace cfgprof
