#pragma once

#include <string>
#include <vector>

#include "collect/perf/record.h"

namespace cfgprof::test {

// Records as the kernel writes them, after linux/perf_event.h.

struct Sample {
  RecordContext context;
  RuntimeAddress ip{};
  CpuMode mode = CpuMode::User;
  std::uint64_t period = 0;
  std::vector<BranchEntry> branches;
  std::vector<std::uint64_t> registers;  // lowest first, padded with zeros; none for a kernel thread
  std::size_t filler = 0;                // entries in each list that the decoder passes over
  std::uint64_t cgroup = 0;              // left out if zero, as by a kernel that cannot tell
};

Bytes encode_sample(const RecordLayout& layout, const Sample& sample);
/// Any record but a sample.
Bytes encode_record(const RecordLayout& layout, const Record& record, const RecordContext& context);

}  // namespace cfgprof::test
