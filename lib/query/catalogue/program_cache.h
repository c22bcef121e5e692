#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "analysis/recover/program.h"

namespace cfgprof {

/// Keeps opened programs, since one command needs a hot build's several times. Thread-safe.
class ProgramCache {
 public:
  /// Calls `open` unless it has succeeded for this identity before. Only the first few builds are kept, which are the
  /// hottest, so that reading thousands takes no more memory.
  Result<Program> program_of(const std::string& identity, const std::function<Result<Program>()>& open) {
    Entry* const entry = entry_of(identity);
    if (entry == nullptr) return open();
    const std::scoped_lock lock(entry->mutex);
    if (!entry->program) {
      ASSIGN_OR_RETURN(entry->program, open());
    }
    return *entry->program;
  }

 private:
  static constexpr std::size_t kMaxKept = 8;

  struct Entry {
    std::mutex mutex;
    std::optional<Program> program;
  };

  Entry* entry_of(const std::string& identity) {
    const std::scoped_lock lock(mutex_);
    return entries_.size() < kMaxKept || entries_.contains(identity) ? &entries_[identity] : nullptr;
  }

  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
};

}  // namespace cfgprof
