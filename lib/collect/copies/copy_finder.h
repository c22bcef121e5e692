#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/copies/process_view.h"

namespace cfgprof {

/// Finds the code that processes have copied from their files into memory, as they do to run it from huge pages, and
/// enters each copy in the process table as a mapping of its file. From then on nothing else need know of it.
///
/// To the kernel, a copy looks like a JIT's code. So failed attempts are rationed by the samples that cause them.
class CopyFinder {
 public:
  /// `admits` says whether the rules still let a process be read.
  CopyFinder(const SystemFiles& system, ProcessTable& processes, std::function<bool(pid_t)> admits);

  /// Call it before the sample is attributed, and never for an excluded one.
  void on_sample(const SampleRecord& sample);

 private:
  static constexpr std::int64_t kMaxComparisonCredit = 512 << 20;

  /// The state of one process that has executable memory.
  struct Watch {
    std::shared_ptr<const MappedCode> program;
    std::int64_t attempt_credit = 0;  // in samples
    Nanoseconds next_round{};
    int fruitless_checks = 0;
    std::vector<RuntimeAddress> checked{};  // the starts of mappings, in this round
  };

  /// The bytes that one program's failed searches may still read, by where the memory lies.
  struct SearchCredits {
    std::int64_t in_place_of_file = 0;
    std::int64_t elsewhere = 0;
  };

  enum class Verdict : std::uint8_t { Copy, NoCopy, NotLookedAt };

  Watch& watch_of(const Process& process);
  [[nodiscard]] std::optional<ProcessView> view_of(const RecordContext& sample) const;

  /// Tries the memory that has replaced a file's code, since stacks may lead through it without a sample in it.
  void probe_replacements(Watch& watch, const Process& process, const RecordContext& sample);
  /// Corrects a file's mapping if its code has gone without a record: by mremap, or by a write to a copy.
  void check_still_there(Watch& watch, const Process& process, const Mapping& mapping, const SampleRecord& sample);
  /// Looks for the original of the page that holds the address, and enters the copy if there is one.
  Verdict recognise(Watch& watch, const Mapping& mapping, RuntimeAddress address, const RecordContext& sample);
  std::vector<Mapping> find_copy(const ProcessView& view, const Mapping& mapping, RuntimeAddress address,
                                 const RecordContext& sample, std::int64_t& search_credit);
  void add_comparison_credit();

  const SystemFiles& system_;
  ProcessTable& processes_;
  std::function<bool(pid_t)> admits_;
  std::unordered_map<pid_t, Watch> watches_;
  std::unordered_map<std::string, SearchCredits> search_credits_;  // by program, since one may be started over and over
  std::int64_t comparison_credit_ = kMaxComparisonCredit;          // the bytes of copies that may still be compared
  Nanoseconds credited_until_;
};

}  // namespace cfgprof
