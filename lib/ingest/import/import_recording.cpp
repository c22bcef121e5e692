#include "ingest/import/import_recording.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <set>

#include "base/clocks.h"
#include "base/confinement/confinement.h"
#include "base/log.h"
#include "base/text.h"
#include "collect/aggregate/branch_stack.h"
#include "collect/replay/replay.h"
#include "ingest/import/batch_spool.h"
#include "ingest/import/binary_finder.h"
#include "ingest/jit/recorded_jits.h"
#include "ingest/lines/line_archive.h"
#include "ingest/lines/line_keeper.h"
#include "ingest/stacks/unwind_client.h"
#include "storage/sqlite/upkeep/cut_recordings.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxListedBinaries = 5;

struct OpenRecording {
  FileDescriptor file;
  std::optional<Timestamp> written;  // absent for a pipe
};

Result<OpenRecording> open_recording(const std::string& path) {
  ASSIGN_OR_RETURN(FileDescriptor file,
                   path == "-" ? FileDescriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)) : open_file(path, O_RDONLY));
  struct stat status{};
  if (::fstat(file.get(), &status) != 0) return fail_errno("cannot read {}", path);
  if (S_ISDIR(status.st_mode)) {
    const bool is_perf_folder = ::faccessat(file.get(), "data", F_OK, 0) == 0;  // as `perf record --kcore` leaves it
    return fail("{} is a folder; name the recording itself{}", path,
                is_perf_folder ? ", which is its file `data`" : "");
  }
  if (!S_ISREG(status.st_mode)) return OpenRecording{std::move(file)};
  return OpenRecording{std::move(file), Timestamp(to_duration(status.st_mtim))};
}

/// The wall-clock period of the recording. Few recordings store that clock; the others are assumed to have ended when
/// their file was last modified.
TimeRange window_of(const Replayed& replayed, const DataDescription& description, std::optional<Timestamp> written) {
  const Timestamp now = std::chrono::system_clock::now();
  Timestamp end = std::clamp(written.value_or(now), Timestamp(), now);
  if (description.clocks && replayed.last_time != 0) {
    const Timestamp stated(Nanoseconds(description.clocks->wall + (replayed.last_time - description.clocks->samples)));
    if (Timestamp() < stated && stated <= now) end = stated;
  }
  const Nanoseconds length(
      std::min<std::uint64_t>(replayed.last_time - replayed.first_time, end.time_since_epoch().count()));
  return {end - length, end};
}

/// Carries out one import: `read` converts the whole recording to batches, and `store` writes them.
class Importer {
 public:
  Importer(const ImportOptions& options, BinaryFinder finder, const Progress& progress)
      : options_(options),
        progress_(progress),
        name_(options.recording == "-" ? "standard input" : options.recording),
        finder_(std::move(finder)) {}

  Result<> read() {
    ASSIGN_OR_RETURN(OpenRecording recording, open_recording(options_.recording));
    Result<DataReader> reader = DataReader::open(std::move(recording.file));
    if (!reader) return unreadable(reader.error());
    const auto show_progress = [&] {
      if (const auto size = reader->size()) progress_("reading megabytes", reader->position() >> 20, (*size >> 20) + 1);
    };
    const auto spool = [&](Batch batch) {
      count(batch);
      return spool_.add(std::move(batch));
    };
    const std::unique_ptr<Unwinder> unwinder = make_local_unwinder();
    const auto open_binary = [&](const RecordedModule& module, std::span<const RecordedModule> all) {
      return finder_.open_file_of(module, all, recording.written.value_or(std::chrono::system_clock::now()));
    };
    const auto name_kernel = [&](const RecordedKernel& kernel, KernelNames& names) {
      lacks_kernel_names_ = !find_kernel_symbols(options_.kernel_symbols, options_.recording, kernel, names);
    };
    Result<Replayed> replayed = replay(*reader, {.labels = options_.labels,
                                                 .overflow = spool,
                                                 .heartbeat = show_progress,
                                                 .unwinder = unwinder.get(),
                                                 .open_binary = open_binary,
                                                 .name_kernel = name_kernel});
    if (!replayed) return unreadable(replayed.error());
    replayed_ = std::move(*replayed);
    count(replayed_.last_batch);
    result_.samples = replayed_.samples;

    const DataDescription& description = reader->description();
    window_ = window_of(replayed_, description, recording.written);
    run_ = {.name = reader->digest(),
            .program = "import",
            .host = description.host,
            .facts = {description.architecture, {description.cpu_model, description.cpu_id}, description.kernel}};
    marks_ = reader->marks();
    jits_.emplace(options_.recording, description);
    if (const std::string stray = reader->stray_bytes().description(); !stray.empty()) {
      log_warning("{} {}; they are left out", name_, stray);
    }
    if (!reader->incomplete().empty()) {
      log_warning("{} {}; what is whole in it is imported{}", name_, reader->incomplete(),
                  description.build_ids.empty() ? ", but it lists no build-ids" : "");
    }
    if (reader->holds_trace() && result_.branches == 0) {
      log_warning(
          "{} holds a processor trace; to use it, first make branch stacks of it with "
          "`perf inject --itrace=i100usle --strip`",
          name_);
    }
    return {};
  }

  Result<Imported> store(ReservedSideDatabase& side) {
    Result<SqliteWriter> database = SqliteWriter::open(options_.database);
    Result<Imported> imported = database.and_then([&](SqliteWriter& store) { return store_in(store); });
    if (imported || (database && imported.error().system_code != EBUSY)) return imported;
    // Fall back to the side database, since a pipe cannot be read again. A lock fails before the spool is drained.
    const Result<> kept = side.fill([&](SqliteWriter& store) { return store_in(store).map([](const Imported&) {}); });
    if (!kept) return fail("{}, and {}", imported.error().message, kept.error().message);
    if (imported.error().system_code != EBUSY) log_error(imported.error().message);
    return fail("{}", side.advice(imported.error().system_code == EBUSY));
  }

 private:
  Result<Imported> store_in(SqliteWriter& store) {
    bool is_cut_off = false;
    std::uint64_t replaced = 0;
    RETURN_IF_ERROR(store.transaction([&]() -> Result<> {
      ASSIGN_OR_RETURN(is_cut_off, holds_longer_copy(store.connection(), marks_));
      if (!is_cut_off) RETURN_IF_ERROR(store_run(store));
      // Do this even if nothing was added, since an older release may have imported the run without its marks.
      RETURN_IF_ERROR(note_recording(store.connection(), run_.name, marks_));
      ASSIGN_OR_RETURN(replaced, delete_cut_off_runs(store.connection()));
      return {};
    }));
    if (is_cut_off) {
      log_note("{} is the start of a longer recording that was imported before", name_);
      result_.is_new = false;
      return result_;
    }
    if (replaced > 0) log_note("{} replaces the {} samples of a copy that was cut off", name_, replaced);
    for (const std::string& warning : finder_.unused_warnings(replayed_.modules)) log_warning(warning);
    if (result_.is_new) {
      warn_of_missing_files();
      if (lacks_kernel_names_) {
        log_note(
            "the kernel's functions have no names; give --kallsyms a copy that root made of the recording machine's "
            "/proc/kallsyms");
      }
      if (const auto warning = dropped_branches_warning(result_.totals)) log_warning(*warning);
    }
    if (disk_full_) return fail("the samples are stored, but not all of their code: {}", disk_full_->message);
    store_source_lines(store.connection().path());
    return result_;
  }

  /// A failure is only logged, since readers can still use the debug files.
  void store_source_lines(const std::string& database) {
    limit_heap(LineArchive::kMaxHeapBytes);
    Result<LineArchive> archive = LineArchive::open(database, window_);
    for (std::size_t i = 0; i < modules_.size(); ++i) {
      if (modules_[i].kind != ModuleKind::File) continue;
      progress_("storing source lines, builds", i, modules_.size());
      const FileDescriptor file = finder_.open_file_of(replayed_.modules[i], replayed_.modules, window_.end);
      if (!file.is_open()) continue;
      const Result<> stored = archive.and_then([&](LineArchive& opened) { return opened.add(modules_[i], file); });
      if (!stored) warn_of_unstored_lines(modules_[i], stored.error());
      if (!stored && stored.error().system_code != 0) break;  // the database is at fault
    }
    progress_("", 0, 0);
  }

  [[nodiscard]] Failure unreadable(const Error& error) const { return fail("{} {}", name_, error.message); }

  void count(const Batch& batch) {
    result_.totals += batch.totals;
    for (const EvidenceGroup& group : batch.evidence.groups) {
      kept_sources_.insert(group.source);
      for (const BranchRow& branch : group.branches) result_.branches += branch.tally.count;
      for (const TickRow& tick : group.ticks) samples_by_module_[tick.at.module] += tick.tally.count;
    }
  }

  /// The module's identity when neither a build-id nor the file is available.
  [[nodiscard]] std::string provisional_identity(const RecordedModule& module) const {
    if (module.kind != ModuleKind::File) return identity_from_path(module.path);
    const std::string origin =
        module.shares_path ? fmt::format("{}/{}/{}", run_.name, module.file.inode, module.file.generation) : run_.name;
    return identity_from_path(origin + ':' + module.path);
  }

  Result<> store_run(SqliteWriter& store) {
    for (const RecordedModule& module : replayed_.modules) {
      ASSIGN_OR_RETURN(modules_.emplace_back(), store_module(store, module));
    }
    const auto add = [&](Batch batch) { return add_batch(store, std::move(batch)); };
    RETURN_IF_ERROR(spool_.drain(add));
    RETURN_IF_ERROR(add(std::move(replayed_.last_batch)));
    return store.end_run(run_);
  }

  Result<Module> store_module(SqliteWriter& store, const RecordedModule& recorded) {
    const std::string provisional = provisional_identity(recorded);
    Module module{.identity = recorded.build_id.empty() ? provisional : identity_from_build_id(recorded.build_id),
                  .path = recorded.path,
                  .build_id = recorded.build_id,
                  .kind = recorded.kind};
    if (std::optional<FoundBinary> found = finder_.find(recorded, replayed_.modules, window_.end)) {
      found->outline.module.path = recorded.path;
      found->outline.module.kind = recorded.kind;
      if (const Result<> stored = archive_code(store, found->outline, found->file.get()); !stored) {
        if (stored.error().system_code == ENOSPC) {
          disk_full_ = stored.error();
        } else if (stored.error().system_code != 0) {
          return Failure(stored.error());
        } else {
          log_warning(stored.error().message);
        }
      }
      module = found->outline.module;
    } else if (recorded.kind == ModuleKind::File) {
      ASSIGN_OR_RETURN(const std::uint64_t stored_size, store.stored_file_size(module));
      if (stored_size == 0) missing_.push_back(module_index(&recorded - replayed_.modules.data()));
    }
    // An earlier import of this recording may have lacked the file.
    if (recorded.kind == ModuleKind::File && module.identity != provisional) {
      RETURN_IF_ERROR(store.bind_provisional(provisional, module));
    }
    return module;
  }

  Result<> add_batch(SqliteWriter& store, Batch batch) {
    // Other options can split a recording into more batches, so if the first batch is a repeat, skip them all.
    if (!result_.is_new) return {};
    batch.window = window_;
    batch.evidence.modules = modules_;
    jits_->name_code(batch, replayed_.modules);
    for (EvidenceGroup& group : batch.evidence.groups) {
      group.source = replayed_.sources.at(group.source);
      if (!run_.host.empty()) group.labels.try_emplace("host", run_.host);
      if (kept_sources_.size() > 1) group.labels.try_emplace("event", group.source.event);
    }
    std::set<SourceKind> kinds;
    for (const auto& [provisional, source] : replayed_.sources) kinds.insert(source.kind);
    for (const SourceKind kind : kinds) batch.sources.push_back({.kind = kind, .usable = true});
    ASSIGN_OR_RETURN(result_.is_new, store.add_batch(run_, sequence_++, batch));
    return {};
  }

  void warn_of_missing_files() {
    if (missing_.empty()) return;
    std::ranges::stable_sort(missing_, std::greater(), [&](ModuleIndex module) { return samples_by_module_[module]; });
    std::string lines;
    for (const ModuleIndex index : std::span(missing_).first(std::min(missing_.size(), kMaxListedBinaries))) {
      const Module& module = modules_[index_of(index)];
      lines += fmt::format("\n  {} ({} samples, {})", printable(module.path), samples_by_module_[index],
                           module.build_id.empty() ? "no build-id recorded" : "build-id " + module.build_id);
    }
    if (missing_.size() > kMaxListedBinaries)
      lines += fmt::format("\n  and {} more", missing_.size() - kMaxListedBinaries);
    log_warning("some binaries were not found. Their samples are kept; give each with --binary, here or to a report:{}",
                lines);
  }

  const ImportOptions& options_;
  const Progress& progress_;
  std::string name_;
  BinaryFinder finder_;
  BatchSpool spool_;
  Replayed replayed_;
  std::optional<RecordedJits> jits_;
  RunName run_;
  RecordingMarks marks_;
  TimeRange window_;
  std::set<Source> kept_sources_;
  std::map<ModuleIndex, std::uint64_t> samples_by_module_;
  std::vector<Module> modules_;
  std::vector<ModuleIndex> missing_;
  bool lacks_kernel_names_ = false;
  std::uint64_t sequence_ = 0;
  std::optional<Error> disk_full_;  // set if some code could not be stored
  Imported result_;
};

}  // namespace

Result<Imported> import_recording(const ImportOptions& options, ReservedSideDatabase& side, const Progress& progress) {
  if (const std::string& given = options.kernel_symbols.given; !given.empty())
    RETURN_IF_ERROR(check_kernel_symbols(given));
  ASSIGN_OR_RETURN(BinaryFinder finder, BinaryFinder::open(options.binaries));
  Importer importer(options, std::move(finder), progress);
  return importer.read().and_then([&] { return importer.store(side); });
}

}  // namespace cfgprof
