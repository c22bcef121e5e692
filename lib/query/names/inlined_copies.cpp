#include "query/names/inlined_copies.h"

#include <algorithm>
#include <map>

#include "binary/elf/demangle.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"
#include "query/names/name_match.h"

namespace cfgprof {
namespace {

bool has_typed_name(const SourceFunction& function, std::string_view typed) {
  return function.linkage_name == typed || match_name(function.name, typed) <= NameMatch::Shortened ||
         match_name(demangle(function.linkage_name), typed) <= NameMatch::Shortened;
}

}  // namespace

std::vector<InlinedCopy> find_inlined(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                      std::string_view name) {
  DebugSearch search = catalogue.query().debug;
  search.may_download = false;  // a mistyped name should not have to wait for a download
  Result<DebugInfo> debug = open_debug_info(program.image(), build.paths, search);
  if (!debug) return {};
  const SamplesByAddress samples =
      samples_by_address(catalogue.evidence(build, EvidenceDetail::SamplesOnly).value_or(Evidence{}), program);
  std::vector<Instruction> sampled;
  sampled.reserve(samples.size());
  for (const auto& [address, count] : samples) sampled.push_back({.address = address, .length = 1});
  const SourceMap source = debug->map(sampled);

  std::vector<bool> has_name(source.functions.size());
  for (std::size_t i = 0; i < has_name.size(); ++i) has_name[i] = has_typed_name(source.functions[i], name);
  std::map<FunctionId, std::uint64_t> by_caller;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    const SourcePosition* at = source.innermost(i);
    while (at != nullptr && !has_name[at->function]) at = source.caller_of(*at);
    const std::optional<FunctionId> caller = program.function_at(sampled[i].address);
    if (at != nullptr && at->inlined_at && caller) by_caller[*caller] += samples.at(sampled[i].address);
  }
  std::vector<InlinedCopy> copies;
  copies.reserve(by_caller.size());
  for (const auto& [caller, count] : by_caller) copies.push_back({caller, count});
  std::ranges::stable_sort(copies, std::greater(), &InlinedCopy::samples);
  return copies;
}

}  // namespace cfgprof
