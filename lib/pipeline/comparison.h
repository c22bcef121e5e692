#pragma once

#include <optional>
#include <string>

#include "model/diff.h"
#include "pipeline/catalogue.h"
#include "pipeline/progress.h"

namespace cfgprof {

struct SideQuery {
  std::string name;
  Query query;
  std::optional<double> requests;  // positive; given for both sides or for neither
};

Result<Diff> compare(const SideQuery& before, const SideQuery& after, const Progress& progress);

}  // namespace cfgprof
