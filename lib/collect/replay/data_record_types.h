#pragma once

#include <cstdint>

namespace cfgprof {

// The records that perf adds to the kernel's.
constexpr std::uint32_t kAttrRecord = 64;
constexpr std::uint32_t kTracingDataRecord = 66;
constexpr std::uint32_t kBuildIdRecord = 67;
constexpr std::uint32_t kFinishedRoundRecord = 68;
constexpr std::uint32_t kAuxtraceRecord = 71;
constexpr std::uint32_t kEventUpdateRecord = 78;
constexpr std::uint32_t kFeatureRecord = 80;
constexpr std::uint32_t kCompressedRecord = 81;
constexpr std::uint32_t kCompressed2Record = 83;

}  // namespace cfgprof
