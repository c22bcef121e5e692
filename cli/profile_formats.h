#pragma once

#include <string>

#include "pipeline/exported_build.h"

namespace cfgprof {

/// A profile in another program's format.
struct ExportedProfile {
  std::string content;
  Backing backing;   // of the builds that it holds
  Backing coverage;  // their time, of that of all the builds that it should hold; empty if it can leave none out
  std::uint64_t samples = 0;

  [[nodiscard]] double measured_share() const { return backing.share() * (coverage.total > 0 ? coverage.share() : 1); }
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
