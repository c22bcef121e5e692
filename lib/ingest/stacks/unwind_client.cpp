#include "ingest/stacks/unwind_client.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "base/clocks.h"
#include "base/log.h"
#include "base/numbering.h"
#include "ingest/stacks/unwind_server.h"

namespace cfgprof {
namespace {

/// A round is needed for each file that a stack leads through for the first time.
constexpr int kMaxUnwindRounds = 64;
constexpr int kMaxUnwindFailures = 3;
constexpr std::chrono::seconds kPauseAfterFailures{30};
constexpr std::chrono::minutes kFailuresRemembered{10};

Bytes request_about_file(UnwindRequest kind, UnwindFileId id) {
  ByteWriter request;
  request.write(kind);
  request.write(id);
  return request.take();
}

UnwoundStack read_unwound_stack(ByteReader& reply) {
  UnwoundStack stack{.end = std::min(reply.read<StackEnd>("end"), StackEnd::UnwinderFailed)};
  stack.callers.resize(std::min(reply.count("callers"), UnwoundStack::kMaxCallers));
  for (RuntimeAddress& caller : stack.callers) caller = reply.read<RuntimeAddress>("caller");
  return stack;
}

class LocalUnwinder final : public UnwindClient {
 protected:
  Result<Bytes> call_server(ByteView request, int file, const std::function<void()>& /*while_waiting*/) override {
    return server_->answer(request, FileDescriptor(file < 0 ? -1 : ::fcntl(file, F_DUPFD_CLOEXEC, 0)));
  }
  void restart() override { server_ = std::make_unique<UnwindServer>(); }

 private:
  std::unique_ptr<UnwindServer> server_ = std::make_unique<UnwindServer>();
};

}  // namespace

std::unique_ptr<Unwinder> make_local_unwinder() { return std::make_unique<LocalUnwinder>(); }

void UnwindClient::prepare() {
  if (const Result<> started = share_stacks({}); !started) recover_from(started.error());
}

std::vector<UnwoundStack> UnwindClient::unwind(std::span<const UnwindJob> jobs, const UnwindHelp& help) {
  help_ = help;
  if (const Result<> closed = close_unused_files(); !closed) recover_from(closed.error());
  std::vector<UnwoundStack> stacks(jobs.size(), {.end = StackEnd::UnwinderFailed});
  std::vector<std::size_t> waiting(jobs.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  if (monotonic_time() >= forgiven_at_) {
    for (auto& [id, known] : files_) known.failures = 0;
    forgiven_at_ = Nanoseconds::max();
  }
  int failures = 0;
  for (int round = 0; round < kMaxUnwindRounds && !waiting.empty() && monotonic_time() >= paused_until_; ++round) {
    Result<> ran = round == 0 || !shared_ ? share_stacks(jobs) : Result<>();
    if (ran) ran = run_round(jobs, waiting, stacks);
    if (!ran) {
      recover_from(ran.error());
      if (++failures == kMaxUnwindFailures || ran.error().system_code == ETIMEDOUT) {
        paused_until_ = monotonic_time() + kPauseAfterFailures;
      }
    }
  }
  help_ = {};
  return stacks;
}

Result<> UnwindClient::share_stacks(std::span<const UnwindJob> jobs) {
  if (!shared_) {
    ASSIGN_OR_RETURN(const FileDescriptor file, make_memory_file("stacks"));
    if (::ftruncate(file.get(), sizeof(SharedArea)) != 0) return fail_errno("cannot make room for stacks");
    ASSIGN_OR_RETURN(shared_, map_shared_area(file));
    RETURN_IF_ERROR(call(Bytes{static_cast<std::uint8_t>(UnwindRequest::Share)}, file.get()));
  }
  shared_stacks_.clear();
  std::size_t used = 0;
  for (const UnwindJob& job : jobs) {
    const ByteView stack = job.thread.stack.first(std::min(job.thread.stack.size(), shared_->stacks.size() - used));
    std::ranges::copy(stack, shared_->stacks.begin() + used);
    shared_stacks_.push_back({FileOffset{used}, FileOffset{used + stack.size()}});
    used += stack.size();
  }
  return {};
}

Result<> UnwindClient::run_round(std::span<const UnwindJob> jobs, std::vector<std::size_t>& waiting,
                                 std::vector<UnwoundStack>& stacks) {
  ASSIGN_OR_RETURN(const Bytes bytes, call(request_for(jobs, waiting), -1));
  ByteReader reply(bytes);
  std::vector<std::pair<std::size_t, const Mapping*>> needs;
  for (const std::size_t job : waiting) {
    const auto needed = reply.read<RuntimeAddress>("needed file");
    if (raw(needed) == 0) {
      if (UnwoundStack stack = read_unwound_stack(reply); reply.ok()) stacks[job] = std::move(stack);
    } else if (const Mapping* mapping = jobs[job].space->find(needed)) {
      needs.emplace_back(job, mapping);
    }
  }
  for (std::size_t count = reply.count("damaged files"); count > 0; --count) {
    warn_of_damage(reply.read<UnwindFileId>("file"), "its .eh_frame is damaged");
  }
  RETURN_IF_ERROR(reply.status());

  waiting.clear();
  for (const auto& [job, mapping] : needs) waiting.push_back(job);
  for (const auto& [job, mapping] : needs) {
    if (id_for_server(*mapping) == kFileNotOpenedYet)
      RETURN_IF_ERROR(send_file(*mapping, help_.open(*mapping, jobs[job].sample)));
  }
  return {};
}

Bytes UnwindClient::request_for(std::span<const UnwindJob> jobs, std::span<const std::size_t> waiting) const {
  Numbering<const AddressSpace*> position_of(0);
  std::vector<const AddressSpace*> spaces;
  for (const std::size_t job : waiting) {
    if (position_of(jobs[job].space).is_new) spaces.push_back(jobs[job].space);
  }
  ByteWriter request;
  request.write(UnwindRequest::Unwind);
  request.varint(spaces.size());
  for (const AddressSpace* space : spaces) {
    request.varint(space->by_end().size());
    for (const auto& [end, mapping] : space->by_end()) {
      request.write(CodeMapping{mapping.range, mapping.offset, id_for_server(mapping)});
    }
  }
  request.varint(waiting.size());
  for (const std::size_t job : waiting) {
    request.varint(position_of(jobs[job].space).number);
    request.write(jobs[job].thread.architecture);
    request.write(jobs[job].thread.registers);
    request.write(shared_stacks_[job]);
  }
  return request.take();
}

UnwindFileId UnwindClient::id_for_server(const Mapping& mapping) const {
  if (mapping.code->kind != ModuleKind::File && mapping.code->kind != ModuleKind::Vdso) return kFileUnusable;
  const auto id = ids_of_code_.find(mapping.code);
  if (id == ids_of_code_.end()) return kFileNotOpenedYet;
  const auto known = files_.find(id->second);
  if (known == files_.end()) return kFileNotOpenedYet;
  if (known->second.is_unusable()) return kFileUnusable;
  return known->second.is_sent ? id->second : kFileNotOpenedYet;
}

Result<> UnwindClient::send_file(const Mapping& mapping, const SharedFile& file) {
  const auto [entry, is_new] = ids_.try_emplace(file, next_id_);
  if (is_new) files_[next_id_++] = {.file = file, .is_open = file->file.is_open()};
  const UnwindFileId id = ids_of_code_[mapping.code] = entry->second;
  KnownFile& known = files_[id];
  if (known.is_unusable() || known.is_sent) return {};
  RETURN_IF_ERROR(call(request_about_file(UnwindRequest::Open, id), file->file.get()));
  known.is_sent = true;
  return {};
}

Result<> UnwindClient::close_unused_files() {
  if (ids_of_code_.size() > code_limit_) {
    std::erase_if(ids_of_code_, [](const auto& entry) { return entry.first.expired(); });
    code_limit_ = 2 * ids_of_code_.size();
  }
  for (auto entry = ids_.begin(); entry != ids_.end();) {
    if (!entry->first.expired()) {
      ++entry;
      continue;
    }
    const auto closed = files_.extract(entry->second);
    entry = ids_.erase(entry);
    if (closed.mapped().is_sent) RETURN_IF_ERROR(call(request_about_file(UnwindRequest::Close, closed.key()), -1));
  }
  return {};
}

void UnwindClient::recover_from(const Error& error) {
  for (auto& [id, known] : files_) known.is_sent = false;
  restart();
  const auto culprit = files_.find(shared_ ? UnwindFileId{shared_->file_in_use} : kFileNotOpenedYet);
  shared_.reset();
  forgiven_at_ = monotonic_time() + kFailuresRemembered;
  if (culprit != files_.end()) ++culprit->second.failures;
  if (culprit != files_.end() && culprit->second.is_unusable()) {
    warn_of_damage(culprit->first, error.message);
  } else {
    (std::exchange(has_warned_of_failure_, true) ? log_debug : log_warning)("some call stacks may be cut: {}",
                                                                            error.message);
  }
}

void UnwindClient::warn_of_damage(UnwindFileId id, std::string_view cause) {
  const auto known = files_.find(id);
  const SharedFile file = known != files_.end() ? known->second.file.lock() : nullptr;
  if (file && !std::exchange(known->second.has_warned, true)) {
    log_warning("call stacks may be cut at {}: {}", file->path, cause);
  }
}

}  // namespace cfgprof
