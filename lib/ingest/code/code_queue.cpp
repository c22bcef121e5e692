#include "ingest/code/code_queue.h"

#include <algorithm>

#include "base/clocks.h"
#include "base/log.h"
#include "storage/sqlite/stored_code.h"

namespace cfgprof {
namespace {

constexpr double kShareOfBudget = 0.25;
constexpr double kShareOfElapsedTime = 0.0001;  // half of what the governor allows while the targets are idle
// A small program may soon be overwritten by its next build, so copying it may overspend the budget.
constexpr std::uint64_t kMaxSmallFileBytes = std::uint64_t{8} << 20;
constexpr std::chrono::seconds kMaxOverspend{1};
// A file that keeps changing would never be completed at the speed that the budget allows.
constexpr int kMaxRestartsWithinBudget = 1;
constexpr int kMaxRestarts = 4;
// A longer queue is copied whatever the budget, which bounds the open descriptors and the time to shut down.
constexpr std::size_t kMaxFilesWithinBudget = 128;
constexpr std::uint64_t kMaxBytesWithinBudget = std::uint64_t{1} << 30;
// Only reached while the database refuses code.
constexpr std::size_t kMaxQueuedFiles = 4 * kMaxFilesWithinBudget;
// A short run reports its failures only once, at its end.
constexpr int kFailuresBeforeWarning = 3;

bool is_same_code(const FileOutline& one, const FileOutline& other) {
  return one.code_hash == other.code_hash && one.size == other.size && one.module.identity == other.module.identity;
}

}  // namespace

void CodeQueue::add(const SharedFile& file, const FileOutline& outline, std::uint64_t max_bytes) {
  const auto has_same_code = [&](const Job& job) { return is_same_code(job.copy.outline(), outline); };
  if (abandoned_.contains(file) || std::ranges::any_of(jobs_, has_same_code)) return;
  if (const Result<> fits = check_code_size(outline, max_bytes); !fits) {
    log_warning(fits.error().message);
    abandoned_.insert(file);
  } else if (jobs_.size() < kMaxQueuedFiles) {
    const auto size_of = [](const Job& job) { return job.copy.outline().extent_bytes(); };
    jobs_.insert(std::ranges::upper_bound(jobs_, outline.extent_bytes(), {}, size_of), {file, CodeCopy(outline)});
  } else if (!std::exchange(overflowed_, true)) {
    log_error("the code of {} is not stored, nor that of further files while {} are waiting to be stored", file->path,
              jobs_.size());
  }
}

void CodeQueue::renew_budget(Nanoseconds profiled_cpu, Nanoseconds elapsed) {
  const auto added = (profiled_cpu * overhead_ * kShareOfBudget) + (elapsed * kShareOfElapsedTime);
  // Overspending is carried forward, but unused budget is not.
  budget_ = std::min(budget_, Nanoseconds()) + std::chrono::duration_cast<Nanoseconds>(added);
  for (Job& job : jobs_) {
    if (job.state == State::Blocked) job.state = State::Copying;
  }
  std::erase_if(abandoned_, [](const auto& file) { return file.expired(); });
}

std::uint64_t CodeQueue::bytes_left() const {
  std::uint64_t bytes = 0;
  for (const Job& job : jobs_) bytes += job.copy.bytes_left();
  return bytes;
}

CodeQueue::Jobs::const_iterator CodeQueue::next_due() const {
  const bool all_are_due =
      budget_ > Nanoseconds() || jobs_.size() > kMaxFilesWithinBudget || bytes_left() > kMaxBytesWithinBudget;
  return std::ranges::find_if(jobs_, [&](const Job& job) {
    const bool may_overspend = job.copy.outline().extent_bytes() <= kMaxSmallFileBytes && budget_ > -kMaxOverspend;
    return job.state != State::Blocked && (all_are_due || may_overspend || job.restarts > kMaxRestartsWithinBudget);
  });
}

bool CodeQueue::is_due() const { return next_due() != jobs_.end(); }

bool CodeQueue::gives_way_to(std::uint64_t bytes) const {
  const auto due = next_due();
  if (due != jobs_.end() && due->copy.outline().extent_bytes() <= bytes) return false;
  return budget_ > (bytes <= kMaxSmallFileBytes ? -kMaxOverspend : Nanoseconds());
}

void CodeQueue::step(SqliteWriter& store) {
  const auto due = next_due();
  if (due == jobs_.end()) return;
  Job& job = *std::next(jobs_.begin(), std::distance(jobs_.cbegin(), due));
  charge_for([&] { advance(job, store); });

  if (job.state == State::Finished) {
    jobs_.erase(due);
  } else if (job.state == State::Blocked && job.last_error.system_code == EBUSY) {
    for (Job& other : jobs_) other.state = State::Blocked;
  } else if (job.state == State::Blocked && ++job.failures == kFailuresBeforeWarning) {
    log_warning("the code of {} is not stored yet: {}", job.file->path, job.last_error.message);
  }
}

void CodeQueue::charge_for(const std::function<void()>& work) {
  const auto cpu_time = [this] { return read_clock(CLOCK_THREAD_CPUTIME_ID) + analyser_.cpu_time(); };
  const Nanoseconds before = cpu_time();
  work();
  budget_ = std::max<Nanoseconds>(budget_ - (cpu_time() - before), -2 * kMaxOverspend);
}

void CodeQueue::advance(Job& job, SqliteWriter& store) {
  if (job.state == State::Changed) {
    hash_again(job, store);
  } else {
    copy_piece(job, store);
  }
}

void CodeQueue::copy_piece(Job& job, SqliteWriter& store) const {
  const Result<bool> is_complete = job.copy.step(store, job.file->file.get());
  if (is_complete) {
    if (*is_complete) job.state = State::Finished;
    if (*is_complete && ships_) std::ignore = queue_code_for_upload(store.connection(), job.copy.module());
    return;
  }
  job.last_error = is_complete.error();
  job.state = job.last_error.system_code == EAGAIN ? State::Changed : State::Blocked;
}

void CodeQueue::hash_again(Job& job, SqliteWriter& store) {
  if (++job.restarts > kMaxRestarts) {
    abandon(job, store, job.last_error.message);
    return;
  }
  const Result<FileOutline> now = analyser_.outline(*job.file);
  if (now && is_same_code(*now, job.copy.outline())) {
    // Restart the copy, since the file may have held other code between the two hashes.
    job.copy = CodeCopy(*now);
    job.state = State::Copying;
  } else if (now || now.error().system_code != ETIMEDOUT) {
    abandon(job, store, "it was rewritten before it had been stored");
  }
}

void CodeQueue::abandon(Job& job, SqliteWriter& store, std::string_view why) {
  log_warning("samples in {} are kept without its code: {}", job.file->path, why);
  std::ignore = job.copy.discard(store);
  abandoned_.insert(job.file);
  job.state = State::Finished;
}

Result<> CodeQueue::copy_all(SqliteWriter& store, const Progress& progress) {
  const std::uint64_t total = bytes_left();
  const auto show_progress = [&] {
    if (progress) progress("storing code, megabytes", (total - std::min(total, bytes_left())) >> 20, (total >> 20) + 1);
  };
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    if (job->state == State::Blocked) job->state = State::Copying;
    while (job->state == State::Copying || job->state == State::Changed) {
      show_progress();
      advance(*job, store);
    }
    if (job->state == State::Blocked && job->last_error.system_code == EBUSY) return Failure(job->last_error);
    job = job->state == State::Finished ? jobs_.erase(job) : std::next(job);
  }
  if (progress) progress("", 0, 0);
  return {};
}

bool CodeQueue::abandon_remaining(SqliteWriter* store) {
  constexpr std::size_t kMaxNamedFiles = 5;
  if (jobs_.empty()) return overflowed_;
  std::string files;
  std::size_t count = 0;
  for (Job& job : jobs_) {
    if (store != nullptr) std::ignore = job.copy.discard(*store);
    if (++count <= kMaxNamedFiles) files += "\n  " + job.file->path;
  }
  if (count > kMaxNamedFiles) files += fmt::format("\n  and {} more", count - kMaxNamedFiles);
  const std::string& cause = jobs_.back().last_error.message;
  log_error("code was not stored: {}. Until a later run stores these files, reports need them to stay as they are:{}",
            cause.empty() ? "the database cannot be written" : cause, files);
  jobs_.clear();
  return true;
}

}  // namespace cfgprof
