// Usage: predictor_check RECORDING...
//
// Runs the simulated predictor over the branch stacks of perf recordings, and compares it with the CPU's own flags. The
// CPU flags only taken jumps, while the simulation also counts misses on falling through, so it should find up to twice
// as many. Without the binaries a return cannot be told from a jump, so only branches with one target are compared.

#include <fcntl.h>

#include <map>
#include <ranges>
#include <set>

#include "collect/lookahead/jump_predictor.h"
#include "collect/replay/data_reader.h"

namespace cfgprof::bench {
namespace {

constexpr double kMinSightings = 100;
// Shares of a jump's taken runs.
constexpr double kEasy = 0.01;
constexpr double kReported = 0.03;  // as by findings
constexpr double kHard = 0.05;

struct SeenJump {
  std::set<std::uint64_t> targets;
  double taken = 0;
  double real_misses = 0;
  double simulated_misses = 0;
};
using SeenJumps = std::map<std::pair<pid_t, std::uint64_t>, SeenJump>;

void add_stack(const SampleRecord& sample, JumpPredictor& predictor, SeenJumps& jumps) {
  std::vector<TraceBranch> branches;
  std::vector<bool> missed;
  for (const BranchEntry& entry : sample.branches | std::views::reverse) {
    if (raw(entry.from) == 0 || raw(entry.to) == 0 || entry.on_wrong_path()) continue;
    branches.push_back({raw(entry.from), raw(entry.to)});
    missed.push_back(entry.mispredicted());
  }
  if (branches.empty()) return;
  const std::vector<std::uint8_t> simulated =
      predictor.mispredictions_in(sample.context.pid, {.first = branches.front().from}, branches);
  for (std::size_t i = 0; i < branches.size(); ++i) {
    SeenJump& jump = jumps[{sample.context.pid, branches[i].from}];
    jump.targets.insert(branches[i].to);
    jump.taken += 1;
    jump.real_misses += missed[i] ? 1 : 0;
    jump.simulated_misses += simulated[i];
  }
}

Result<> check(const std::string& path) {
  ASSIGN_OR_RETURN(DataReader reader, open_file(path, O_RDONLY).and_then(DataReader::open));
  JumpPredictor predictor;
  SeenJumps jumps;
  while (true) {
    ASSIGN_OR_RETURN(const std::optional<DataRecord> next, reader.next());
    if (!next) break;
    if (!next->event) continue;
    ASSIGN_OR_RETURN(const Record record,
                     decode_record(reader.description().events()[*next->event].layout, next->bytes));
    if (const auto* sample = std::get_if<SampleRecord>(&record)) add_stack(*sample, predictor, jumps);
  }
  SeenJump all;
  std::map<std::pair<bool, bool>, int> verdicts;  // by whether it is hard, and whether the simulation says so
  for (const auto& [key, jump] : jumps) {
    if (jump.targets.size() > 1 || jump.taken < kMinSightings) continue;
    all = {
        {}, all.taken + jump.taken, all.real_misses + jump.real_misses, all.simulated_misses + jump.simulated_misses};
    const double real = jump.real_misses / jump.taken;
    if (real < kEasy || real >= kHard) ++verdicts[{real >= kHard, jump.simulated_misses / jump.taken >= kReported}];
  }
  fmt::print(
      "{}: of {:.0f} taken branches, {:.0f} were missed, and {:.0f} in the simulation; it finds {} of {} hard "
      "jumps, and blames {} of {} easy ones\n",
      path, all.taken, all.real_misses, all.simulated_misses, verdicts[{true, true}],
      verdicts[{true, true}] + verdicts[{true, false}], verdicts[{false, true}],
      verdicts[{false, true}] + verdicts[{false, false}]);
  return {};
}

}  // namespace
}  // namespace cfgprof::bench

int main(int argc, char** argv) {
  for (const std::string& path : std::vector<std::string>(argv + 1, argv + argc)) {
    if (const cfgprof::Result<> done = cfgprof::bench::check(path); !done) {
      fmt::print(stderr, "predictor_check: {} {}\n", path, done.error().message);
      return 1;
    }
  }
  return 0;
}
