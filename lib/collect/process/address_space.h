#pragma once

#include <map>
#include <memory>
#include <string>

#include "collect/perf/record.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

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

/// A process's executable mappings. The kernel reports no unmapping, so one stays until another covers it.
class AddressSpace {
 public:
  /// Replaces the parts of older mappings that it overlaps.
  void add(Mapping mapping);
  [[nodiscard]] const Mapping* find(RuntimeAddress address) const;
  [[nodiscard]] const std::map<RuntimeAddress, Mapping>& by_end() const { return by_end_; }

 private:
  std::map<RuntimeAddress, Mapping> by_end_;
};

}  // namespace cfgprof
