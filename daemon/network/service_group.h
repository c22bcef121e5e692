#pragma once

namespace cfgprof {

/// Whether the daemon's group is meant to read what it collects: the group is `cfgprof`, or the daemon runs in a
/// systemd unit with a StateDirectory. A daemon run by hand has its user's group, which may include every user.
/// Call it from the main thread only.
bool runs_as_service();

}  // namespace cfgprof
