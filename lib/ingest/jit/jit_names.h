#pragma once

#include <string>

#include "base/files/file.h"
#include "base/time.h"
#include "ingest/jit/jit_index.h"
#include "ingest/jit/jit_requests.h"

namespace cfgprof {

class JitNames;

/// How one batch's JIT code is looked up, and what that may cost.
struct JitLookup {
  JitParser parser;
  Architecture architecture = Architecture::Unknown;  // of the sampled machine
  std::size_t max_entries = 0;                        // in the index of one file
  std::size_t code_bytes_left = 0;                    // once they are used up, functions get only their names
  Nanoseconds deadline = Nanoseconds::max();          // by `monotonic_time`, for scanning
  /// Called whenever an index has grown, so that it or others can be made smaller.
  std::function<void(const JitNames& growing)> make_room{};
};

/// One perf map or jitdump, which may be growing. Each part of it is scanned once. All that is wrong with it makes one
/// warning.
class JitNames {
 public:
  JitNames(JitFormat format, std::string description) : format_(format), description_(std::move(description)) {}

  /// Reads from this file from now on. It may be the same as before.
  void set_file(FileDescriptor file);
  [[nodiscard]] bool has_file() const { return file_.is_open(); }
  /// When it was last written; the epoch if there is none.
  [[nodiscard]] Timestamp modified() const;
  /// Says that nothing more will be written, so that a half-written record is damage.
  void set_final() { is_final_ = true; }

  /// As `JitIndex::find`, after scanning what is new.
  std::vector<const JitEntry*> find(std::span<const JitQuery> queries, const JitLookup& lookup);
  /// One for each entry. An unreadable one has no name.
  std::vector<NamedFunction> read(std::span<const JitEntry> entries, JitLookup& lookup);

  [[nodiscard]] std::size_t index_size() const { return index_.size(); }
  /// Forgets the code that had been replaced by the time that the last `find` asked about.
  void forget_replaced() { index_.forget_replaced(earliest_asked_); }
  /// Frees the index. The next `find` scans the whole file again.
  void forget();
  void warn(std::string_view cause);

 private:
  struct Version {
    std::uint64_t size = 0;
    Nanoseconds modified{};

    friend bool operator==(const Version&, const Version&) = default;
  };

  [[nodiscard]] Version version() const;
  /// False if the index lacks a part of the file.
  bool catch_up(std::span<const JitQuery> queries, const JitLookup& lookup);

  JitFormat format_;
  std::string description_;
  FileDescriptor file_;
  JitIndex index_;
  JitCursor cursor_;
  Version scanned_;  // to its end
  std::uint64_t earliest_asked_ = 0;
  bool is_final_ = false;
  bool has_warned_ = false;
};

/// The files of one process. The jitdump is asked first, since it has times and code.
struct JitFiles {
  JitNames dump;
  JitNames map;

  void close() {
    dump.set_file({});
    map.set_file({});
  }
};

}  // namespace cfgprof
