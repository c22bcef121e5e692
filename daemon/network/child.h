#pragma once

#include "base/process/child_process.h"

namespace cfgprof {

/// The main function of the network child, which serves HTTP and ships to ClickHouse so that the privileged daemon
/// needs no network sockets. Its first request is its `NetworkSettings`. Each later one is a `CollectorState`, to which
/// it sends an empty reply. It exits when the daemon stops sending.
Result<> run_network_child(Channel& daemon);

inline constexpr ChildRole kNetworkChild{.name = "cfgprof-network",
                                         .run = run_network_child,
                                         .max_message_bytes = std::size_t{128} << 10,
                                         .inherits_environment_and_stderr = true};

}  // namespace cfgprof
