#pragma once

#include <string>

#include "query/pgo/exported_build.h"

namespace cfgprof {

/// A profile in another program's format.
struct ExportedProfile {
  std::string content;
  std::uint64_t samples = 0;
  // Both are shares of the selection's time.
  double measured = 0;        // in code for which what `content` says rests on measurement
  double other_versions = 0;  // of files of which the format takes one
};

/// Gives `write` a build's functions, and counts them in `profile`. Returns the share of the time that it could not
/// take.
Result<double> write_build(const StoredBuild& stored, ExportedBuild&& build, const ExportedBuild::Writer& write,
                           CalleeNames& others, ExportedProfile& profile);

Result<ExportedProfile> export_llvm(const Catalogue& catalogue);
Result<ExportedProfile> export_gcov(const Catalogue& catalogue);
Result<ExportedProfile> export_bolt(const Catalogue& catalogue);
Result<ExportedProfile> export_pprof(const Catalogue& catalogue);
Result<ExportedProfile> export_callgrind(const Catalogue& catalogue);

}  // namespace cfgprof
