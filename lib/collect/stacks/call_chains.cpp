#include "collect/stacks/call_chains.h"

#include <cstring>

namespace cfgprof {
namespace {

/// The part of a call chain that follows one of perf's markers.
std::vector<RuntimeAddress> chain_after(std::uint64_t marker, ByteView chain) {
  std::vector<RuntimeAddress> frames;
  bool is_inside = false;
  for (std::uint64_t word = 0; !chain.empty(); chain = chain.subspan(sizeof word)) {
    std::memcpy(&word, chain.data(), sizeof word);
    if (word >= PERF_CONTEXT_MAX) {
      is_inside = word == marker;
    } else if (is_inside && word != 0) {
      frames.push_back(RuntimeAddress{frames.empty() ? word : word - 1});
    }
  }
  return frames;
}

}  // namespace

bool records_stacks(const RecordLayout& layout) {
  return (layout.sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER)) != 0 ||
         (layout.branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) != 0;
}

std::vector<RuntimeAddress> kernel_callers_of(const SampleRecord& sample) {
  std::vector<RuntimeAddress> frames = chain_after(PERF_CONTEXT_KERNEL, sample.call_chain);
  if (!frames.empty()) frames.erase(frames.begin());
  return frames;
}

std::vector<RuntimeAddress> user_chain_of(const SampleRecord& sample) {
  if (!sample.stack.empty()) return {};  // a copy unwinds further than frame pointers lead
  std::vector<RuntimeAddress> frames = chain_after(PERF_CONTEXT_USER, sample.call_chain);
  if (!sample.branches_are_calls || sample.branches.empty()) return frames;
  // The CPU lists the calls that have not returned. The newest one's target stands in for an unknown first frame.
  if (frames.empty()) frames.push_back(is_in_kernel(sample) ? sample.branches.front().to : sample.ip);
  frames.resize(1);
  for (const BranchEntry& call : sample.branches) frames.push_back(RuntimeAddress{call.from});
  return frames;
}

}  // namespace cfgprof
