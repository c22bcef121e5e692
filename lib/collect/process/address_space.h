#pragma once

#include <map>
#include <memory>
#include <string>

#include "collect/perf/record.h"
#include "model/evidence/evidence.h"

namespace cfgprof {

/// What a mapping shows. Its pieces, and its copies in forked processes, share one.
struct MappedCode {
  std::string path;
  ModuleKind kind = ModuleKind::File;
  FileId file;
  Bytes build_id;
  std::uint64_t volume = 0;  // the file's `volume_of`, once that has been opened

  // The aggregator's note of what it is called, which holds for one batch.
  ModuleIndex module{};
  std::uint64_t named_in_batch = 0;
};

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
  /// Cuts away whatever it overlaps.
  void add(Mapping mapping);
  [[nodiscard]] const Mapping* find(RuntimeAddress address) const;
  [[nodiscard]] const std::map<RuntimeAddress, Mapping>& by_end() const { return by_end_; }

 private:
  std::map<RuntimeAddress, Mapping> by_end_;
};

}  // namespace cfgprof
