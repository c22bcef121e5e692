#pragma once

#include <set>
#include <span>
#include <string>

#include "query/catalogue/database.h"
#include "query/catalogue/query.h"

namespace cfgprof {

/// The identities of the builds that go by `name`, though it is not their file's. In order of preference, it may be the
/// command that a program ran as, a link beside the file or in PATH, or a library's soname.
Result<std::set<std::string>> builds_with_alias(const Database& database, const Selection& selection,
                                                std::span<const StoredBuild> builds, const std::string& name);

}  // namespace cfgprof
