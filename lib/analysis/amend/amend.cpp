#include "analysis/amend/amend.h"

#include <utility>

#include "analysis/amend/escapes.h"
#include "analysis/amend/patches.h"
#include "analysis/estimate/analyser.h"
#include "analysis/infer/trace_tallies.h"

namespace cfgprof {

AnalysedFunction amend(const Program& program, FunctionId function, AnalysedFunction from_file,
                       const ModuleEvidence& evidence, AmendmentScope scope) {
  Amendments amendments;
  if (scope == AmendmentScope::Everything) {
    amendments.patches = find_patches(program, from_file.cfg, evidence);
    find_escapes(program, from_file.cfg, evidence, amendments);
  }
  if (amendments.patches.empty() && amendments.uneven_calls.empty() && !lacks_seen_edges(from_file.cfg, evidence))
    return from_file;

  // Take the jumps of the whole function, not just of its known blocks: code that recovery has not reached yet may have
  // indirect jumps too.
  for (const ElfRange part : program.parts_of(function)) {
    for (const TakenBranch& branch : evidence.branches_in(part)) {
      if (branch.to) amendments.jumps.push_back({branch.at, *branch.to});
    }
  }
  // A patch can lead into bytes that are no code in the file. The file's graph is then the best there is.
  Result<AnalysedFunction> amended = analyse(program, function, Strategy::Heuristic, amendments);
  return amended ? std::move(*amended) : std::move(from_file);
}

}  // namespace cfgprof
