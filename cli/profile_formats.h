#pragma once

#include <optional>
#include <string>

#include "infer/unseen_code.h"
#include "pipeline/catalogue.h"

namespace cfgprof {

/// A profile in another program's format.
struct ExportedProfile {
  std::string content;
  Backing backing;
  std::uint64_t samples = 0;
};

Result<ExportedProfile> export_llvm(const Catalogue& catalogue);
Result<ExportedProfile> export_gcov(const Catalogue& catalogue);
Result<ExportedProfile> export_bolt(const Catalogue& catalogue);
Result<ExportedProfile> export_pprof(const Catalogue& catalogue);
Result<ExportedProfile> export_callgrind(const Catalogue& catalogue);

}  // namespace cfgprof
