#pragma once

#include <optional>
#include <string>

#include "base/progress.h"
#include "model/profile/diff.h"
#include "query/catalogue/catalogue.h"

namespace cfgprof {

struct SideQuery {
  std::string name;
  Query query;
  std::optional<double> requests;  // positive; given for both sides or for neither
};

Result<Diff> compare(const SideQuery& before, const SideQuery& after, const Progress& progress);

}  // namespace cfgprof
