#include "ingest/jit/recorded_jits.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "base/files/path.h"
#include "base/log.h"
#include "collect/process/file_identity.h"
#include "collect/process/jit_process.h"
#include "ingest/jit/row_locations.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxRecordedJitEntries = 2'000'000;
constexpr std::size_t kMaxRecordedJitCode = std::size_t{256} << 20;
constexpr std::size_t kMaxOpenRecordedJits = 400;  // each takes two descriptors

std::string perf_map_of(pid_t pid) { return fmt::format("/tmp/perf-{}.map", pid); }

bool uses_monotonic_clock(const RecordedEvent& event) {
  return event.attr.use_clockid != 0 && event.attr.clockid == CLOCK_MONOTONIC &&
         (event.attr.sample_type & PERF_SAMPLE_TIME) != 0;
}

/// Those with the most rows come first.
std::vector<ModuleIndex> jits_in_batch(const Batch& batch, std::span<const RecordedModule> recorded) {
  std::vector<std::size_t> rows(recorded.size());
  for (const EvidenceGroup& group : batch.evidence.groups) {
    for_each_location(group, [&](CodeLocation at, JitUse /*use*/) { ++rows[index_of(at.module)]; });
  }
  std::vector<ModuleIndex> used;
  for (std::size_t index = 0; index < recorded.size(); ++index) {
    if (recorded[index].jit && rows[index] != 0) used.push_back(module_index(index));
  }
  std::ranges::stable_sort(used, std::greater(), [&](ModuleIndex module) { return rows[index_of(module)]; });
  return used;
}

}  // namespace

RecordedJits::RecordedJits(const std::string& recording, const DataDescription& description)
    : owners_{::geteuid()},
      architecture_(architecture_named(description.architecture)),
      has_times_(std::ranges::any_of(description.events(), uses_monotonic_clock)) {
  struct stat status{};
  if (recording == "-" || ::stat(recording.c_str(), &status) != 0) return;
  owners_.push_back(status.st_uid);
  folder_ = recording.substr(0, recording.rfind('/') + 1);
  if (folder_.empty()) folder_ = "./";
}

void RecordedJits::open_into(JitNames& names, const std::string& path, const FileId& mapped) const {
  Result<FileDescriptor> handle = open_file(folder_ + std::string(file_name(path)), O_PATH | O_NOFOLLOW);
  if (!handle || folder_.empty()) handle = open_file(path, O_PATH | O_NOFOLLOW);
  if (!handle) return;
  // The very file that the process mapped is its own, whoever owns it.
  struct stat status{};
  std::vector<uid_t> owners = owners_;
  if (mapped.inode != 0 && ::fstat(handle->get(), &status) == 0 && is_recorded_file(*handle, mapped)) {
    owners.push_back(status.st_uid);
  }
  Result<FileDescriptor> file =
      check_jit_file(*handle, "it", owners).and_then([&] { return open_file(path_of_descriptor(*handle), O_RDONLY); });
  if (file) names.set_file(std::move(*file));
  if (!file) names.warn(file.error().message + "; if you trust it, put a copy of your own beside the recording");
  names.set_final();
}

void RecordedJits::open_files(JitFiles& files, const RecordedJit& jit) {
  if (!files.map.has_file()) open_into(files.map, perf_map_of(jit.pid), {});
  if (jit.dump_path.empty() || files.dump.has_file()) return;
  open_into(files.dump, jit.dump_path, jit.dump);
  if (!files.dump.has_file()) {
    if (!files.map.has_file()) files.dump.warn("it was not found; put it beside the recording");
  } else if (!has_times_ && !std::exchange(has_noted_clock_, true)) {
    log_note(
        "where a JIT reused an address, its last code gets all the samples; `perf record -k mono` tells them apart");
  }
}

void RecordedJits::name_code(Batch& batch, std::span<const RecordedModule> recorded) {
  JitRewriter::Modules modules;
  std::set<const JitFiles*> open;
  for (const ModuleIndex module : jits_in_batch(batch, recorded)) {
    const RecordedJit& jit = *recorded[index_of(module)].jit;
    JitFiles fresh{.dump = {JitFormat::Jitdump, jit.dump_path}, .map = {JitFormat::PerfMap, perf_map_of(jit.pid)}};
    JitFiles& files = files_.try_emplace({jit.pid, jit.dump_path}, std::move(fresh)).first->second;
    open_files(files, jit);
    if (files.dump.has_file() || files.map.has_file()) open.insert(&files);
    if (open.size() > kMaxOpenRecordedJits) {
      (files.dump.has_file() ? files.dump : files.map)
          .warn(fmt::format("{} busier processes have such files too", kMaxOpenRecordedJits));
      files.close();
      open.erase(&files);
    }
    modules.placeholders[module] = {&files, jit.command, has_times_ ? jit.offsets : JitOffsets()};
  }
  if (modules.placeholders.empty()) return;

  std::vector<Module>& all = batch.evidence.modules;
  modules.is_anonymous = [&](ModuleIndex module) { return all[index_of(module)].kind == ModuleKind::Anonymous; };
  modules.add = [&](const Module& module) {
    all.push_back(module);
    return module_index(all.size() - 1);
  };
  JitLookup lookup{.parser = answer_jit_request,
                   .architecture = architecture_,
                   .max_entries = kMaxRecordedJitEntries,
                   .code_bytes_left = kMaxRecordedJitCode};
  JitRewriter(std::move(modules), std::move(lookup), AnonymousBranches::Keep).rewrite(batch);
  // The next batch may have other processes, so only a few files stay open, with their indexes.
  for (auto& [process, files] : files_) {
    if (!open.contains(&files) || open.size() > kMaxOpenRecordedJits / 8) files.close();
  }
}

}  // namespace cfgprof
