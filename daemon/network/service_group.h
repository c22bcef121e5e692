#pragma once

namespace cfgprof {

/// Whether this process's group was chosen to read what the daemon collects: it is `cfgprof`, or that of a unit with a
/// folder for its state. Run by hand, the daemon has its user's group, which may be everybody's.
bool runs_as_service();

}  // namespace cfgprof
