#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"

namespace cfgprof {

/// The fields of perf_event_attr that select an event.
struct EventCode {
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t config1 = 0;

  friend bool operator==(const EventCode&, const EventCode&) = default;
};

/// Encodes an event's name with libpfm4, which knows this CPU's events, perf's generic names and raw codes such as
/// r20c4.
Result<EventCode> encode_event(const std::string& name);

}  // namespace cfgprof
