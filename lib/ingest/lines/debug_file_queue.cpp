#include "ingest/lines/debug_file_queue.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/bytes/compression.h"
#include "base/log.h"
#include "ingest/lines/container_debug_files.h"
#include "storage/sqlite/stored_code.h"
#include "storage/sqlite/stored_debug.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxQueuedDebugFiles = 64;
constexpr int kMaxDebugSearches = 3;

}  // namespace

void DebugFileQueue::add(SqliteWriter& store, const SharedFile& binary, const FileOutline& outline,
                         std::uint64_t max_stored_bytes) {
  const auto is_same_build = [&](const Job& job) { return job.module.identity == outline.module.identity; };
  if (outline.debug.is_go || jobs_.size() >= kMaxQueuedDebugFiles || std::ranges::any_of(jobs_, is_same_build)) return;
  const auto [entry, is_new] = searches_left_.try_emplace(binary, kMaxDebugSearches);
  if (is_new) std::erase_if(searches_left_, [](const auto& each) { return each.first.expired(); });
  const int searches_left = std::exchange(entry->second, 0);
  if (searches_left == 0) return;
  std::vector<FileDescriptor> candidates = open_container_debug_files(*binary, outline);
  if (candidates.empty()) return;
  if (module_with_debug_extract(store.connection(), outline.module.identity).value_or(std::nullopt)) return;

  std::uint64_t taken = stored_debug_bytes(store.connection()).value_or(0);
  for (const Job& job : jobs_) taken += total_size(job.left);
  const std::uint64_t room = std::min(kMaxBytes, max_stored_bytes - std::min(taken, max_stored_bytes));
  if (room < std::min(kMaxBytes, max_stored_bytes) / 2 && !std::exchange(has_warned_of_room_, true)) {
    log_warning(
        "containers' debug files have nearly filled their third of max_size, so {} and later builds may lack lines or "
        "names. Raise max_size, or give reports --debug-dir",
        binary->path);
  }
  for (FileDescriptor& file : candidates) {
    const Nanoseconds changed = change_time(file.get());
    Result<std::vector<FileRange>> ranges = analyser_.debug_sections(file, outline, room);
    struct stat status{};
    if (!ranges || ::fstat(file.get(), &status) != 0) {
      log_debug("a debug file of {} is not stored: {}", binary->path, ranges ? "it is gone" : ranges.error().message);
      if (ranges || ranges.error().system_code != ETIMEDOUT) continue;
      // Samples wait meanwhile, so the other candidates are left for the next search.
      entry->second = searches_left - 1;
      return;
    }
    const std::uint64_t size = total_size(*ranges);
    jobs_.insert(std::ranges::upper_bound(jobs_, size, {}, &Job::size),
                 {outline.module, outline.code_hash, std::move(file), changed,
                  static_cast<std::uint64_t>(status.st_size), size, std::move(*ranges)});
    return;
  }
}

void DebugFileQueue::step(SqliteWriter& store) {
  if (jobs_.empty()) return;
  Job& job = jobs_.front();
  const Result<bool> is_finished = copy_piece(job, store);
  if (!is_finished) {
    log_warning("the debug file of {} is not stored, so reports will need --debug-dir: {}", job.module.path,
                is_finished.error().message);
  }
  if (is_finished.value_or(true)) jobs_.pop_front();
}

Result<bool> DebugFileQueue::copy_piece(Job& job, SqliteWriter& store) {
  // The copy runs backwards, since the piece with the ELF header marks it as whole.
  FileRange& range = job.left.back();
  const std::uint64_t size = std::min<std::uint64_t>(range.size(), CodeChunk::kMaxBytes);
  const FileOffset start = range.start + (range.size() - size);
  RETURN_IF_ERROR(check_room_for_code(store.connection(), total_size(job.left)));
  Bytes piece(size);
  if (::pread(job.file.get(), piece.data(), size, static_cast<off_t>(start)) != std::ssize(piece) ||
      change_time(job.file.get()) != job.changed) {
    return fail("it changed while it was being stored");
  }
  range.end = start;
  if (range.size() == 0) job.left.pop_back();
  const CodeChunk chunk{start, compress(piece)};

  ASSIGN_OR_RETURN(const Module module, store.claim_code(job.module, job.code_hash));
  bool is_stored = false;
  Connection& database = store.connection();
  RETURN_IF_ERROR(database.transaction([&]() -> Result<> {
    ASSIGN_OR_RETURN(const std::optional<std::int64_t> id, module_with_code(database, module.identity, job.code_hash));
    if (!id) return fail("its build was pruned meanwhile");
    ASSIGN_OR_RETURN(is_stored, holds_debug_sections(database, *id));
    if (is_stored) return {};
    if (job.pieces == 0) RETURN_IF_ERROR(discard_debug_chunks(database, *id));
    ASSIGN_OR_RETURN(const std::int64_t found, count_debug_chunks(database, *id, job.file_size));
    if (found != job.pieces++) return fail("its build was pruned meanwhile, or another writer stores it");
    return store_debug_chunk(database, *id, job.file_size, chunk);
  }));
  return is_stored || job.left.empty();
}

}  // namespace cfgprof
