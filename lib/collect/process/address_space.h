#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "collect/perf/record.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// The path of all code without a file.
constexpr std::string_view kAnonymousName = "[anonymous]";

/// What holds a mapping's bytes.
enum class Backing : std::uint8_t {
  File,          // or the kernel
  Memory,        // anonymous, or a file that is only in memory; it may be a copy of a file's code
  Copy,          // such memory, found to hold the bytes of `file`
  WritableCopy,  // the same, but they can change without a record
};

struct Mapping;

/// The file or memory behind a mapping. The pieces of a split mapping, and its copies in forked processes, share one.
struct MappedCode {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  Bytes build_id;
  std::uint64_t volume = 0;  // the file's `volume_of`, once that has been opened
  Backing backing = Backing::File;

  // For `CopyFinder`, if the backing is memory.
  bool replaces_file = false;  // whether it lies where a file's code was
  int probes = 0;
  std::vector<Mapping> copies;
  std::set<RuntimeAddress> foreign_pages{};  // found to be no copy

  // The aggregator's cache of the module, valid only in that batch.
  ModuleIndex module{};
  std::uint64_t named_in_batch = 0;
};

/// A range of a process's addresses, and the code that is mapped there.
struct Mapping {
  AddressRange<RuntimeAddress> range;
  FileOffset offset{};
  std::shared_ptr<MappedCode> code;

  static Mapping of(const MapRecord& record);
  [[nodiscard]] FileOffset offset_of(RuntimeAddress address) const { return offset + (address - range.start); }
};

/// The pid in a path that ends in jit-PID.dump. A runtime maps that file only to announce it.
std::optional<pid_t> pid_of_jitdump(std::string_view path);

/// Changes when a process's JIT code may get other names than before: after an exec, when its pid is reused, and when
/// it announces a jitdump.
struct JitSigns {
  std::shared_ptr<const MappedCode> first_code;
  std::shared_ptr<const MappedCode> jitdump;

  friend bool operator==(const JitSigns&, const JitSigns&) = default;
};

/// A process's executable mappings. The kernel reports no unmapping, so one stays until another covers it.
class AddressSpace {
 public:
  /// Replaces the parts of older mappings that it overlaps.
  void add(Mapping mapping);
  [[nodiscard]] const Mapping* find(RuntimeAddress address) const;
  [[nodiscard]] const std::map<RuntimeAddress, Mapping>& by_end() const { return by_end_; }

  /// The last one that was mapped.
  [[nodiscard]] const std::optional<Mapping>& jitdump() const { return jitdump_; }
  [[nodiscard]] bool maps_jvm() const { return maps_jvm_; }
  [[nodiscard]] bool may_hold_jit_code() const { return may_hold_jit_code_; }
  [[nodiscard]] bool may_hold_copies() const { return may_hold_copies_; }
  [[nodiscard]] bool has_replaced_files() const { return has_replaced_files_; }
  [[nodiscard]] const std::shared_ptr<const MappedCode>& first_code() const { return first_code_; }
  [[nodiscard]] JitSigns jit_signs() const { return {first_code_, jitdump_ ? jitdump_->code : nullptr}; }

 private:
  std::map<RuntimeAddress, Mapping> by_end_;
  std::shared_ptr<const MappedCode> first_code_;
  std::optional<Mapping> jitdump_;
  bool maps_jvm_ = false;
  bool may_hold_jit_code_ = false;
  bool may_hold_copies_ = false;
  bool has_replaced_files_ = false;
};

}  // namespace cfgprof
