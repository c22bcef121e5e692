#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "collect/perf/record.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// The path of all code without a file.
constexpr std::string_view kAnonymousName = "[anonymous]";

/// The file or memory behind a mapping. The pieces of a split mapping, and its copies in forked processes, share one.
struct MappedCode {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  Bytes build_id;
  std::uint64_t volume = 0;  // the file's `volume_of`, once that has been opened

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
  [[nodiscard]] JitSigns jit_signs() const { return {first_code_, jitdump_ ? jitdump_->code : nullptr}; }

 private:
  std::map<RuntimeAddress, Mapping> by_end_;
  std::shared_ptr<const MappedCode> first_code_;
  std::optional<Mapping> jitdump_;
  bool maps_jvm_ = false;
  bool may_hold_jit_code_ = false;
};

}  // namespace cfgprof
