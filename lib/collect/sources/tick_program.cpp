#include "collect/sources/tick_program.h"

#include <utility>

#include "base/log.h"

namespace cfgprof {
namespace {

/// A sample and what the program sends are made in one interrupt. Ticks of one event are further apart than twice this.
constexpr std::uint64_t kSameTickNanoseconds = 450'000;
constexpr double kCopiesAveraged = 64;

/// Removes what was sent at this sample's tick. Earlier entries are discarded: their samples were lost, and are counted
/// as such. `later_work` is the nanoseconds that the program went on for after sending it.
template <typename Sent>
std::optional<Sent> take_sent_at(const SampleRecord& sample, std::deque<Sent>& waiting, std::uint64_t later_work) {
  while (!waiting.empty() && waiting.front().header.time <= sample.context.time + kSameTickNanoseconds) {
    const auto& header = waiting.front().header;
    const bool is_recent = header.time + header.nanoseconds + later_work + kSameTickNanoseconds >= sample.context.time;
    const bool matches = is_recent && RuntimeAddress{header.first} == sample.ip;
    if (!matches && header.time > sample.context.time) break;
    Sent sent = std::move(waiting.front());
    waiting.pop_front();
    if (matches) return sent;
  }
  return std::nullopt;
}

}  // namespace

Result<std::unique_ptr<TickProgram>> TickProgram::load(Tracer::Options options, std::function<bool(pid_t)> admits) {
  options.requires_permits = admits != nullptr;
  std::unique_ptr<TickProgram> program(new TickProgram(std::move(admits)));
  auto& waiting = program->waiting_;
  const auto keep_trace = [&waiting](const TraceHeader& header, std::span<const TraceBranch> branches) {
    waiting[header.cpu].traces.push_back({header, {branches.begin(), branches.end()}});
  };
  const auto keep_stack = [&waiting](const StackHeader& header, ByteView bytes) {
    waiting[header.cpu].stacks.push_back({header, {bytes.begin(), bytes.end()}});
  };
  ASSIGN_OR_RETURN(program->tracer_, Tracer::load(options, keep_trace, keep_stack));
  return program;
}

std::optional<Trace> TickProgram::complete(SampleRecord& sample, bool is_excluded) {
  Waiting& waiting = waiting_[sample.context.cpu];
  if (waiting.traces.empty() && waiting.stacks.empty()) tracer_->drain();
  stack_ = take_sent_at(sample, waiting.stacks, 0);
  const StackHeader copied = stack_ ? stack_->header : StackHeader{};
  std::optional<Trace> trace =
      sample.mode == CpuMode::User ? take_sent_at(sample, waiting.traces, copied.nanoseconds) : std::nullopt;
  const TraceHeader traced = trace ? trace->header : TraceHeader{};
  copy_nanoseconds_ += (copied.nanoseconds - copy_nanoseconds_) / kCopiesAveraged;

  if (is_excluded) {
    // Under cgroup v1, a move does not void a permit.
    if (traced.steps > 0 || copied.register_mask != 0) withdraw_permit(sample.context.pid);
    stack_.reset();
    return std::nullopt;
  }
  if (traced.end == kEndNotPermitted) grant_permit_if_admitted(sample.context.pid, traced.identity);
  if (copied.refused_identity != 0) grant_permit_if_admitted(sample.context.pid, copied.refused_identity);
  if (stack_ && copied.register_mask != 0) {
    const std::span words(stack_->header.registers);
    sample.registers = {copied.register_mask,
                        {reinterpret_cast<const std::uint8_t*>(words.data()), words.size_bytes()}};
    sample.stack = stack_->bytes;
  }
  return trace;
}

/// Checking the rules reads /proc, and many ticks of a process may be waiting. So each is checked once in a round.
void TickProgram::grant_permit_if_admitted(pid_t pid, std::uint64_t identity) {
  if (std::exchange(checked_[pid], identity) == identity || !admits_(pid)) return;
  if (!tracer_->set_permit(pid, identity)) log_debug("cannot give process {} a permit", pid);
}

void TickProgram::withdraw_permit(pid_t pid) {
  if (!admits_ || tracer_->set_permit(pid, 0)) return;
  if (const Result<> voided = tracer_->revoke_all_permits(); !voided) log_warning(voided.error().message);
}

}  // namespace cfgprof
