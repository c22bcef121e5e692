#include "ingest/code/module_registry.h"

#include <algorithm>

#include "base/clocks.h"
#include "base/log.h"

namespace cfgprof {
namespace {
constexpr int kMaxTimeoutsPerFile = 3;
// So that slow files do not delay batches, only two full timeouts are allowed in this time. While both are used, new
// files get the short timeout, and files that have timed out are not tried.
constexpr std::chrono::seconds kTimeoutWindow{30};
constexpr std::chrono::milliseconds kShortOutlineTimeout{250};
}  // namespace

ModuleRegistry::Entry& ModuleRegistry::entry_of(const SharedFile& file) {
  const auto [position, is_new] = entries_.try_emplace(file);
  Entry& entry = position->second;
  if (is_new) {
    const std::string place = file->origin.empty() ? file->path : file->origin + ':' + file->path;
    entry.module =
        file->module.value_or(Module{.identity = identity_from_path(place), .path = file->path, .kind = file->kind});
    if (!file->file.is_open()) entry.state = State::Failed;
  }
  return entry;
}

void ModuleRegistry::identify(const SharedFile& file) {
  Entry& entry = entry_of(file);
  const bool is_limited = monotonic_time() < timeout_expiries_[0];
  if (entry.state == State::New || (entry.state == State::TimedOut && !is_limited)) {
    entry.state = attempt(*file, entry, is_limited);
  }
}

/// Returns the file's next state.
ModuleRegistry::State ModuleRegistry::attempt(const MappedFile& file, Entry& entry, bool is_limited) {
  Result<FileOutline> outline =
      analyser_.outline(file, is_limited ? kShortOutlineTimeout : SandboxedAnalyser::kOutlineTimeout);
  if (outline) {
    entry.module = outline->module;
    entry.outline = std::move(*outline);
    return State::Identified;
  }
  const bool timed_out = outline.error().system_code == ETIMEDOUT;
  if (timed_out && !is_limited) {
    ++entry.timeouts;
    timeout_expiries_ = {timeout_expiries_[1], monotonic_time() + kTimeoutWindow};
  }
  const bool will_retry = timed_out && entry.timeouts < kMaxTimeoutsPerFile;
  // A later attempt does not mend the samples that are stored meanwhile, so the first failure is told.
  (entry.state == State::New ? log_warning : log_debug)("samples in {} are kept without its code: {}", file.path,
                                                        outline.error().message);
  return will_retry ? State::TimedOut : State::Failed;
}

const FileOutline* ModuleRegistry::outline_of(const SharedFile& file) const {
  const auto found = entries_.find(file);
  return found != entries_.end() && found->second.state == State::Identified ? &found->second.outline : nullptr;
}

Result<Module> ModuleRegistry::module_in(SqliteWriter& store, const SharedFile& file) {
  Entry& entry = entry_of(file);
  if (entry.state == State::Identified) {
    ASSIGN_OR_RETURN(entry.module, store.claim_code(entry.outline.module, entry.outline.code_hash));
  }
  return entry.module;
}

bool ModuleRegistry::is_open(const std::string& identity) const {
  return std::ranges::any_of(entries_, [&](const auto& entry) { return entry.second.module.identity == identity; });
}

void ModuleRegistry::forget_closed_files() {
  std::erase_if(entries_, [](const auto& entry) { return entry.first.expired(); });
}

}  // namespace cfgprof
