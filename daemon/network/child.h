#pragma once

namespace cfgprof {

/// The name under which the daemon runs itself to listen and to ship.
constexpr const char* kNetworkChild = "cfgprof-network";

/// The whole of that program. It takes its settings and the collector's state from descriptor 3, until that is closed.
[[noreturn]] void run_network_child();

}  // namespace cfgprof
