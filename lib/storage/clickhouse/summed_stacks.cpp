#include "storage/clickhouse/summed_stacks.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "model/evidence/shipment.h"
#include "storage/rows/packed_functions.h"
#include "storage/rows/packed_stacks.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxTreeIdsPerQuery = 5000;  // within max_query_size
constexpr double kMinShareOfFrames = 0.05;         // for a source that has few of the trees

// Expressions on the table `stacks`.
constexpr std::string_view kTreeCommand = "label_values[indexOf(label_keys, 'command')]";
constexpr std::string_view kTreeId = "cityHash64(start_time, run, sequence, series)";

/// The weight, divided by a number that is evenly spread between 0 and 1. So the chance that it reaches a threshold is
/// the weight's share of that threshold.
std::string tree_priority() { return fmt::format("(weight / (bitShiftRight({}, 32) + 1) * 4294967296)", kTreeId); }

/// The selected trees of one source and command.
struct CommandTrees {
  double weight = 0;
  double top_priority = 0;
  std::uint64_t top_id = 0;
};

/// The selected trees of one source.
struct SourceTrees {
  double frames = 0;
  double frames_by_weight = 0;  // the sum of their products
  std::map<std::string, CommandTrees> commands;
};

struct DownloadedTree {
  std::string command;
  double weight = 0;
  std::vector<std::uint64_t> modules;
  Bytes packed;
};

double read_tree_weight(ByteReader& in) {
  const auto weight = in.read<double>("weight");
  if (!std::isfinite(weight) || weight < 0) in.reject("a weight is not a positive number");
  return weight;
}

Result<std::map<Source, SourceTrees>> survey_trees(const Snapshot& snapshot, const FleetRows& selected) {
  std::map<Source, SourceTrees> sources;
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format("SELECT {0}, {1}, sum(frames), sum(frames * weight), sum(weight), max({2}), argMax({3}, {2}) {4} "
                  "GROUP BY {0}, {1}",
                  kSourceColumns, kTreeCommand, tree_priority(), kTreeId, selected.sql()),
      [&](ByteReader& in) {
        const std::optional<Source> source = read_source(in);
        const std::string command(in.text("command"));
        const auto frames = in.read<std::uint64_t>("frames");
        const double frames_by_weight = read_tree_weight(in);
        const CommandTrees trees{read_tree_weight(in), in.read<double>("priority"), in.read<std::uint64_t>("id")};
        if (!source) return;
        SourceTrees& all = sources[*source];
        all.frames += static_cast<double>(frames);
        all.frames_by_weight += frames_by_weight;
        all.commands[command] = trees;
      }));
  return sources;
}

/// SQL conditions that together choose the trees whose priority reaches `threshold`, and one of every other command.
std::vector<std::string> conditions_to_draw(const SourceTrees& trees, double threshold) {
  if (threshold == 0) return {"frames > 0"};
  std::vector<std::uint64_t> ids;
  for (const auto& [command, own] : trees.commands) {
    if (own.top_priority < threshold) ids.push_back(own.top_id);
  }
  std::vector conditions{fmt::format("{} >= {:e}", tree_priority(), threshold)};
  for (std::size_t first = 0; first < ids.size(); first += kMaxTreeIdsPerQuery) {
    const auto some = std::span(ids).subspan(first, std::min(kMaxTreeIdsPerQuery, ids.size() - first));
    conditions.push_back(fmt::format("{} IN ({})", kTreeId, fmt::join(some, ",")));
  }
  return conditions;
}

/// By their ids, so that they are summed in the same order every time.
Result<std::map<std::uint64_t, DownloadedTree>> download_trees(const Snapshot& snapshot, const FleetRows& selected,
                                                               const Source& source,
                                                               std::span<const std::string> conditions) {
  std::map<std::uint64_t, DownloadedTree> trees;
  for (const std::string& condition : conditions) {
    RETURN_IF_ERROR(snapshot.client().select(
        fmt::format("SELECT {0}, any({1}), any(weight), any(modules), any(packed) {2} AND {3} AND {4} GROUP BY {0}",
                    kTreeId, kTreeCommand, selected.sql(), is_of_source(source), condition),
        [&](ByteReader& in) {
          DownloadedTree& tree = trees[in.read<std::uint64_t>("id")];
          tree.command = in.text("command");
          tree.weight = read_tree_weight(in);
          tree.modules.resize(in.count("modules"));
          for (std::uint64_t& key : tree.modules) key = in.read<std::uint64_t>("module");
          const ByteView packed = as_bytes(in.text("packed"));
          tree.packed.assign(packed.begin(), packed.end());
        },
        ClickHouseClient::Rows::Wide));
  }
  return trees;
}

/// The tree's modules become positions in the snapshot's builds.
Result<> add_downloaded_tree(const Snapshot& snapshot, const DownloadedTree& downloaded, double scale, StackSum& sum) {
  std::vector<ModuleIndex> modules;
  for (const std::uint64_t key : downloaded.modules) {
    const FleetBuild* build = snapshot.build_with_key(key);
    if (build == nullptr) return {};  // its day is being pruned
    modules.push_back(module_index(build - snapshot.builds().data()));
  }
  Result<StackTree> tree = unpack_stacks(downloaded.packed, modules);
  if (!tree) {
    return fail("{} holds damaged stacks ({}); select other times or labels", snapshot.client().name(),
                tree.error().message);
  }
  for (StackFrame& frame : tree->frames) frame.weight *= scale;
  sum.add(*tree);
  return {};
}

}  // namespace

Result<Evidence> sum_fleet_stacks(const Snapshot& snapshot, const Selection& selection, std::uint64_t max_frames) {
  ASSIGN_OR_RETURN(const FleetRows selected, snapshot.rows().stacks(selection));
  ASSIGN_OR_RETURN(auto sources, survey_trees(snapshot, selected));
  double all_frames = 0;
  for (const auto& [source, trees] : sources) all_frames += trees.frames;
  std::map<Source, StackSum> sums;
  for (auto& [source, trees] : sources) {
    const double room = static_cast<double>(max_frames) * std::max(trees.frames / all_frames, kMinShareOfFrames);
    const double threshold = trees.frames > room ? trees.frames_by_weight / room : 0;
    ASSIGN_OR_RETURN(const auto drawn,
                     download_trees(snapshot, selected, source, conditions_to_draw(trees, threshold)));
    // A tree that is lighter than the threshold also stands for those that were not drawn.
    std::map<std::string, double> drawn_weights;
    for (const auto& [id, tree] : drawn) drawn_weights[tree.command] += std::max(tree.weight, threshold);
    for (const auto& [id, tree] : drawn) {
      const double share = std::max(tree.weight, threshold) / drawn_weights[tree.command];
      const bool is_scaled = threshold > 0 && tree.weight > 0;
      const double scale = is_scaled ? share * trees.commands[tree.command].weight / tree.weight : 1;
      RETURN_IF_ERROR(add_downloaded_tree(snapshot, tree, scale, sums[source]));
    }
  }
  return evidence_of_stacks(std::move(sums),
                            [&](ModuleIndex build) { return snapshot.builds()[index_of(build)].module; });
}

Result<std::vector<NamedFunction>> download_functions(const Snapshot& snapshot, const FleetBuild& build,
                                                      std::optional<Timestamp> since) {
  // A function is filed under the day on which its shipment began, or under a later one if it was sent late.
  const Timestamp first_day = since ? std::chrono::floor<std::chrono::days>(*since - kMaxShipmentSpan) : Timestamp();
  std::vector<NamedFunction> functions;
  // A function comes from many hosts, of which only some may upload code.
  RETURN_IF_ERROR(snapshot.client().select(
      fmt::format(
          "SELECT start, min(name), max(code) FROM {} WHERE {} AND start_time >= {} GROUP BY start ORDER BY start",
          snapshot.client().table("functions"), is_key_of("module", build), first_day.time_since_epoch().count()),
      [&](ByteReader& in) {
        const auto start = in.read<FileOffset>("start");
        const std::string_view name = in.text("name");
        Result<NamedFunction> function = unpack_function(start, name, as_bytes(in.text("code")));
        if (function) {
          functions.push_back(std::move(*function));
        } else {
          in.reject(function.error().message);
        }
      },
      ClickHouseClient::Rows::Wide));
  return functions;
}

}  // namespace cfgprof
