#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "base/result.h"
#include "model/evidence/evidence.h"
#include "model/evidence/stack_folding.h"

namespace cfgprof {

/// A tree as both stores keep it in their table `stacks`. The blob, whose format is in docs/internals/storage.md, names
/// modules by their position in `modules`, so it stays valid wherever it is copied.
struct PackedStacks {
  std::vector<ModuleIndex> modules;
  Tally total;
  Bytes bytes;
};

PackedStacks pack_stacks(const StackTree& tree);
/// Refuses anything that is not a valid tree, except that the order of its frames need not be the canonical one.
Result<StackTree> unpack_stacks(ByteView packed, std::span<const ModuleIndex> modules);

/// What `EvidenceReader::stacks` returns. `module_at` is called once for each module that the sums' frames are in.
Result<Evidence> evidence_of_stacks(std::map<Source, StackSum> sums,
                                    const std::function<Result<Module>(ModuleIndex)>& module_at);

}  // namespace cfgprof
