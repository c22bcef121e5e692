#pragma once

#include <string>

#include "base/process/child_process.h"
#include "base/time.h"

namespace cfgprof {

// Naming functions means parsing untrusted binaries. That is left to a short-lived child without network or secrets, so
// a binary that crashes it or keeps it busy costs only one HTTP reply.

enum class ProfileView : std::uint8_t {
  HotFunctions,  // as Prometheus metrics
  Pprof,
};

/// Starts a profile reader, and returns its rendering of the samples stored since `since`. Only one runs at a time.
Result<std::string> read_profile(const std::string& database, ProfileView view, Timestamp since);

/// The main function of the profile reader. It answers one request.
Result<> run_profile_reader(Channel& parent);

constexpr std::size_t kMaxProfileReaderHeapBytes = std::size_t{1} << 30;
inline constexpr ChildRole kProfileReader{
    .name = "cfgprof-reader", .run = run_profile_reader, .max_message_bytes = kMaxProfileReaderHeapBytes};

}  // namespace cfgprof
