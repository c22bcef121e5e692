#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/code/architecture.h"
#include "model/code/named_function.h"

// The two kinds of file in which a runtime names the code that it compiles. One may grow for as long as its process
// runs, so it is scanned a piece at a time for where its functions lie, and only the sampled ones are read in full.

namespace cfgprof {

enum class JitFormat : std::uint8_t { PerfMap, Jitdump };

constexpr std::uint32_t kMaxJitFileBytes = 1U << 30;
constexpr std::size_t kMaxJitNameBytes = 4096;  // a longer name is cut

/// Says that some code came to lie at an address. Positions are in the file.
struct JitEntry {
  RuntimeAddress start{};
  std::uint64_t time = 0;  // by CLOCK_MONOTONIC; zero if the file does not say
  std::uint32_t size = 0;
  std::uint32_t position = 0;
  std::uint32_t name_position = 0;   // the same, unless the code was moved here
  std::uint32_t lines_position = 0;  // zero if it has none

  [[nodiscard]] RuntimeAddress end() const { return start + size; }
};

/// Marks an entry as a move. It has no `name_position` yet: that is the one of the code that was at `from`.
struct JitMove {
  std::uint64_t entry = 0;  // in `JitScan::entries`
  RuntimeAddress from{};
};

/// Where the next scan goes on.
struct JitCursor {
  std::uint64_t position = 0;
  std::uint64_t fingerprint = 0;  // of the bytes before it, to tell a file that grew from one that was rewritten
  // A jitdump's lines come before the code that they belong to.
  std::uint64_t lines_position = 0;
  RuntimeAddress lines_address{};
};

struct JitScan {
  static constexpr std::size_t kMaxEntries = 8192;
  static constexpr std::uint64_t kMaxBytes = 8U << 20;

  bool was_rewritten = false;  // if so, the scan began at the start, and the entries of earlier scans are void
  bool has_more = false;       // whether it stopped at one of its limits
  std::vector<JitEntry> entries;
  std::vector<JitMove> moves;
  JitCursor next;
  std::string damage;  // the first thing that could not be understood

  void note_damage(std::string what) {
    if (damage.empty()) damage = std::move(what);
  }
  /// Also sets `has_more`.
  bool is_full(std::uint64_t first_position) {
    has_more = entries.size() >= kMaxEntries || next.position - first_position >= kMaxBytes;
    return has_more;
  }
};

struct JitFunction {
  std::string name;
  CompiledCode code;  // without bytes unless a jitdump has them
};

/// Scans on from `cursor`. A last record that is only half written is left for a later scan.
Result<JitScan> scan_jit_file(int file, JitFormat format, const JitCursor& cursor);

/// The code is read only if it is for `architecture`, which may be `Unknown` to get the name alone, and if it fits a
/// slot. Absent if the file no longer holds the entry.
std::optional<JitFunction> read_jit_function(int file, JitFormat format, const JitEntry& entry,
                                             Architecture architecture);

}  // namespace cfgprof
