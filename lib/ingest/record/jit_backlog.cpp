#include "ingest/record/jit_backlog.h"

#include <algorithm>
#include <ranges>

#include "base/clocks.h"
#include "base/log.h"
#include "ingest/jit/row_locations.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxHeldBatches = 256;  // each may take a descriptor

std::uint64_t samples_in_group(const EvidenceGroup& group) {
  std::uint64_t samples = 0;
  for (const TickRow& tick : group.ticks) samples += tick.role == TickRole::Sample ? tick.tally.count : 0;
  return samples;
}

}  // namespace

void JitBacklog::name_or_hold(CollectedBatch& collected) {
  jits_.refresh();
  latest_end_ = collected.batch.window.end;
  if (std::ranges::none_of(collected.files, [](const SharedFile& file) { return file->jit.has_value(); })) return;
  Batch& batch = collected.batch;
  JitRewriter rewriter = jits_.rewriter_for(collected);
  Held held;
  for (EvidenceGroup& group : std::exchange(batch.evidence.groups, {})) {
    bool waits = false;
    for (const ModuleIndex placeholder : rewriter.placeholders_in(group)) {
      const auto& process = collected.files[index_of(placeholder)]->jit->process;
      if (jits_.is_complete(process, batch.window.end)) continue;
      // An address that a jitdump names may have been reused since, by a record that is still in the runtime's buffer.
      if (!process->dump().is_open() && rewriter.map_names_all(group, placeholder)) continue;
      held.awaited.insert(process);
      waits = true;
    }
    if (waits) {
      const std::uint64_t samples = std::min(samples_in_group(group), batch.totals.kept);
      batch.totals.kept -= samples;
      held.collected.batch.totals.kept += samples;
      held.rows_in_memory += group.row_count();
    }
    (waits ? held.collected.batch : batch).evidence.groups.push_back(std::move(group));
  }
  if (!held.awaited.empty()) hold(std::move(held), collected);
  rewriter.rewrite(batch);
}

void JitBacklog::hold(Held held, const CollectedBatch& from) {
  Batch& batch = held.collected.batch;
  batch.window = from.batch.window;
  std::vector<bool> is_used(from.files.size());
  for (const EvidenceGroup& group : batch.evidence.groups) {
    for_each_location(group, [&](CodeLocation at, JitUse /*use*/) { is_used[index_of(at.module)] = true; });
  }
  // The files of other groups must not be kept open.
  const SharedFile unused =
      std::make_shared<MappedFile>(MappedFile{.path = std::string(kAnonymousName), .kind = ModuleKind::Anonymous});
  for (std::size_t index = 0; index < from.files.size(); ++index) {
    held.collected.files.push_back(is_used[index] ? from.files[index] : unused);
  }
  for (const auto& [module, functions] : from.batch.evidence.functions) {
    if (is_used[index_of(module)]) batch.evidence.functions[module] = functions;
  }
  held.deadline = monotonic_time() + patience_.max_wait;
  held_.push_back(std::move(held));
  keep_within_limits();
}

void JitBacklog::keep_within_limits() {
  std::size_t rows = 0;
  std::size_t batches = 0;
  for (Held& held : std::views::reverse(held_)) {
    rows += held.rows_in_memory;
    if (++batches > kMaxHeldBatches) held.deadline = {};
    if (rows <= patience_.max_rows_in_memory || held.spool) continue;
    // The spool gets a copy, since it loses a batch that it cannot write.
    BatchSpool spool;
    if (patience_.spools && spool.add(held.collected.batch)) {
      held.spool = std::move(spool);
      held.collected.batch.evidence = {};
      held.rows_in_memory = 0;
    } else {
      held.deadline = {};
    }
  }
}

bool JitBacklog::is_due(const Held& held) {
  return monotonic_time() >= held.deadline || std::ranges::all_of(held.awaited, [&](const auto& process) {
           return jits_.is_complete(process, held.collected.batch.window.end);
         });
}

std::optional<CollectedBatch> JitBacklog::take_due() {
  const auto due = std::ranges::find_if(held_, [this](const Held& held) { return is_due(held); });
  if (due == held_.end()) return std::nullopt;
  Held held = std::move(*due);
  held_.erase(due);
  CollectedBatch& collected = held.collected;
  const auto restore_rows = [&](Batch batch) -> Result<> {
    collected.batch = std::move(batch);
    return {};
  };
  if (const Result<> restored = held.spool ? held.spool->drain(restore_rows) : Result<>(); !restored) {
    log_error("samples that waited for the names of JIT code are lost: {}", restored.error().message);
    ledger_.drop(std::exchange(collected.batch.totals, {}), kStoreFailed);
  }
  jits_.rewriter_for(collected).rewrite(collected.batch);
  TimeRange& window = collected.batch.window;
  if (patience_.stretches_windows) window.end = std::max(window.end, latest_end_);
  return std::move(collected);
}

void JitBacklog::stop_waiting() {
  jits_.refresh();
  for (Held& held : held_) held.deadline = {};
}

}  // namespace cfgprof
