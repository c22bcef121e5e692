// Every reader of stacks, against sums that are made from a plain list of the samples.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "model/evidence/stack_accumulator.h"
#include "output/formats/file_formats.h"
#include "output/formats/own_outputs.h"
#include "query/stacks/call_tree.h"
#include "query/stacks/stack_calls.h"
#include "query/stacks/time_profile.h"
#include "query/summary/breakdown.h"
#include "query/summary/ranking.h"
#include "storage/sqlite/sqlite_writer.h"
#include "support/catch.h"
#include "support/check.h"
#include "support/temp_dir.h"

namespace cfgprof::test {
namespace {

using Catch::Contains;
using Sums = std::map<std::string, double>;

/// Functions whose names begin with "k" are the kernel's, and the others a JIT's, so no test needs a file.
bool is_in_kernel(const std::string& function) { return function.starts_with('k'); }

struct Sample {
  std::vector<std::string> functions;  // outermost first
  double nanoseconds = 1000;
  std::string thread = "main";
  std::string service = "web";  // a label, unless it is empty
  bool is_truncated = false;
  bool has_stack = true;

  /// The frames that a reader should find.
  [[nodiscard]] std::vector<std::string> shown() const {
    std::vector<std::string> frames = has_stack ? functions : std::vector{functions.back()};
    if (is_truncated || !has_stack) frames.insert(frames.begin(), "[truncated]");
    return frames;
  }
  [[nodiscard]] bool enters_kernel() const { return std::ranges::any_of(shown(), is_in_kernel); }
};

void quietly(std::string_view /*what*/, std::uint64_t /*done*/, std::uint64_t /*total*/) {}

class Recording {
 public:
  explicit Recording(const std::vector<Sample>& samples) {
    SqliteWriter store = must(SqliteWriter::open(folder_ / "db"));
    Batch batch{.window = {Timestamp(std::chrono::seconds(1000)), Timestamp(std::chrono::seconds(1001))}};
    batch.evidence.modules = {{.identity = identity_from_path("[jit]"), .path = "[jit]", .kind = ModuleKind::Jit},
                              kernel_module()};
    struct Series {
      StackAccumulator stacks;
      std::map<CodeLocation, Tally> ticks;
    };
    std::map<std::pair<bool, std::string>, Series> all;
    std::map<CodeLocation, std::string> names;
    for (const Sample& sample : samples) {
      std::vector<CodeLocation> code;
      for (const std::string& name : sample.functions) {
        code.insert(code.begin(), {module_index(is_in_kernel(name) ? 1 : 0), function_slot(name)});
        names[code.front()] = name;
      }
      auto& [stacks, ticks] = all[{sample.has_stack, sample.service}];
      stacks.add(
          sample.has_stack ? stacks.stack(sample.thread, sample.is_truncated, code) : stacks.thread(sample.thread), 1,
          sample.nanoseconds);
      ticks[code.front()] += {1, 1, sample.nanoseconds};
    }
    for (const auto& [at, name] : names) batch.evidence.functions[at.module].push_back({at.offset, name});
    for (auto& [key, series] : all) {
      EvidenceGroup& group = batch.evidence.groups.emplace_back(
          EvidenceGroup{.source = {.event = "cpu-clock", .covers_kernel = true, .has_stacks = key.first},
                        .labels = {{"command", "app"}},
                        .stacks = series.stacks.take()});
      if (!key.second.empty()) group.labels["service"] = key.second;
      for (const auto& [at, tally] : series.ticks) group.ticks.push_back({.at = at, .tally = tally});
    }
    must(store.add_batch({"run", "record", "here"}, 0, batch));
  }

  [[nodiscard]] Catalogue open(std::optional<std::string> binary = {}) const {
    return must(Catalogue::open({.database = folder_ / "db", .binary = std::move(binary)}));
  }

 private:
  TempDir folder_;
};

/// Each case makes a database, so there are fewer than RapidCheck would try.
constexpr unsigned kSeeds = 12;

/// The first sample has a stack that ends in the kernel, so that every question has an answer.
std::vector<Sample> random_samples(unsigned seed) {
  std::mt19937 random(seed);
  const auto any_of = [&](const std::vector<std::string>& names) { return names[random() % names.size()]; };
  std::vector<Sample> samples{{.functions = {"a", "k1"}}};
  for (unsigned i = 0; i < seed * seed; ++i) {
    Sample& sample = samples.emplace_back(Sample{.functions = std::vector<std::string>(1 + (random() % 7)),
                                                 .nanoseconds = static_cast<double>(1 + (random() % 5000)),
                                                 .thread = any_of({"main", "worker"}),
                                                 .service = any_of({"web", "db", ""}),
                                                 .is_truncated = random() % 4 == 0,
                                                 .has_stack = random() % 4 != 0});
    for (std::string& name : sample.functions) name = any_of({"a", "b", "c", "d", "k1", "k2"});
  }
  return samples;
}

/// Each sample counts once under each of the names that `names_of` gives it.
template <typename NamesOf>
Sums sums_by(const std::vector<Sample>& samples, const NamesOf& names_of) {
  Sums sums;
  for (const Sample& sample : samples) {
    const std::vector<std::string> names = names_of(sample);
    for (const std::string& name : std::set(names.begin(), names.end())) sums[name] += sample.nanoseconds;
  }
  return sums;
}

std::string path_of(const std::vector<std::string>& frames) { return fmt::format("{}", fmt::join(frames, ";")); }

Sums folded_lines(const CallTree& tree) {
  Sums lines;
  std::istringstream text(folded_stacks(tree));
  for (std::string line; std::getline(text, line);) {
    const std::size_t space = line.rfind(' ');
    REQUIRE(lines.emplace(line.substr(0, space), std::stod(line.substr(space + 1))).second);
  }
  return lines;
}

TEST_CASE("a call tree holds the samples that pass through the chosen binary, in depth-first order") {
  const unsigned seed = GENERATE(range(0U, kSeeds));
  CAPTURE(seed);
  std::vector<Sample> samples = random_samples(seed);
  const bool only_kernel = seed % 2 == 1;
  const Recording recording(samples);
  const Catalogue catalogue = recording.open(only_kernel ? std::optional("[kernel]") : std::nullopt);
  const CallTree tree = must(load_call_tree(catalogue, quietly));
  CHECK(tree.total == catalogue.total_amount());
  if (only_kernel) std::erase_if(samples, [](const Sample& sample) { return !sample.enters_kernel(); });

  std::vector<std::vector<std::string>> paths;
  Sums own;
  Sums totals;
  for (const TreeNode& node : tree.nodes) {
    paths.push_back(node.parent ? paths.at(*node.parent) : std::vector<std::string>());
    paths.back().push_back(tree.functions[node.function].name);
    if (node.self > 0) own[path_of(paths.back())] = node.self;
    totals[path_of(paths.back())] = node.total;
  }
  CHECK(std::ranges::adjacent_find(paths, std::greater_equal()) == paths.end());
  CHECK(own == sums_by(samples, [](const Sample& sample) { return std::vector{path_of(sample.shown())}; }));
  CHECK(totals == sums_by(samples, [](const Sample& sample) {
          std::vector<std::string> prefixes;
          for (auto frames = sample.shown(); !frames.empty(); frames.pop_back()) prefixes.push_back(path_of(frames));
          return prefixes;
        }));

  double written = 0;
  double nanoseconds = 0;
  for (const auto& [path, microseconds] : folded_lines(tree)) {
    CHECK(std::abs(microseconds - (own.at(path) / 1000)) <= 1);
    written += microseconds;
  }
  for (const Sample& sample : samples) nanoseconds += sample.nanoseconds;
  CHECK(written == std::round(nanoseconds / 1000));
}

TEST_CASE("a stack counts once towards each function and each call in it") {
  const unsigned seed = GENERATE(range(0U, kSeeds));
  CAPTURE(seed);
  const std::vector<Sample> samples = random_samples(seed);
  const Recording recording(samples);
  const Catalogue catalogue = recording.open();
  Sums expected = sums_by(samples, std::mem_fn(&Sample::shown));

  const StackCalls stacks = stack_calls_of(must(load_time_profile(catalogue, quietly)));
  Sums inclusive;
  Sums calls;
  for (const StackCalls::Function& function : stacks.functions) inclusive[function.name.name] = function.inclusive;
  CHECK(inclusive == expected);
  for (const StackCalls::Call& call : stacks.calls) {
    const std::string& callee = stacks.functions[call.callee].name.name;
    calls[path_of({stacks.functions[call.caller].name.name, callee})] += call.cost;
    inclusive[callee] -= call.entering_cost;
  }
  std::erase_if(inclusive, [](const auto& each) { return each.second == 0; });
  CHECK(inclusive == sums_by(samples, [](const Sample& sample) { return std::vector{sample.shown().front()}; }));
  CHECK(calls == sums_by(samples, [](const Sample& sample) {
          const std::vector<std::string> frames = sample.shown();
          std::vector<std::string> pairs;
          for (std::size_t i = 1; i < frames.size(); ++i) pairs.push_back(path_of({frames[i - 1], frames[i]}));
          return pairs;
        }));

  const Ranking ranking = must(rank_functions(catalogue, 0, quietly, Inclusion::Ordered));
  Sums ranked;
  for (const HotFunction& row : ranking.functions) {
    ranked[row.name] = std::round(row.inclusive_share.value() * catalogue.total_amount());
  }
  expected.erase("[truncated]");
  CHECK(ranked == expected);
  CHECK(std::ranges::is_sorted(ranking.functions, std::greater(), &HotFunction::inclusive_share));
  const Ranking first = must(rank_functions(catalogue, 1, quietly, Inclusion::Ordered));
  CHECK(first.functions.at(0).inclusive_share == ranking.functions.at(0).inclusive_share);
}

std::vector<std::string> groups_of_frames(const Sample& sample, std::vector<std::string> frames, std::string_view by,
                                          bool only_kernel) {
  std::erase_if(frames,
                [&](const std::string& name) { return name[0] == '[' || (only_kernel && !is_in_kernel(name)); });
  for (std::string& name : frames) {
    if (by == "binary") name = is_in_kernel(name) ? "[kernel]" : "[jit]";
    if (by == "Thread") name = only_kernel && !sample.has_stack ? "" : sample.thread;
    if (by == "service") name = sample.service;
  }
  return frames;
}

TEST_CASE("time is summed by binary, thread and label, also within one binary") {
  const unsigned seed = GENERATE(range(0U, kSeeds));
  CAPTURE(seed);
  const std::vector<Sample> samples = random_samples(seed);
  const bool only_kernel = seed % 2 == 1;
  const Recording recording(samples);
  const Catalogue catalogue = recording.open(only_kernel ? std::optional("[kernel]") : std::nullopt);
  const std::string by = std::array{"binary", "Thread", "service"}.at(seed % 3);
  const auto groups_of = [&](const Sample& sample, std::vector<std::string> frames) {
    return groups_of_frames(sample, std::move(frames), by, only_kernel);
  };
  Sums own;
  Sums inclusive;
  const Breakdown breakdown = must(break_down(catalogue, by, Inclusion::Ordered, 0, quietly));
  for (const BreakdownRow& row : breakdown.rows) {
    const std::string name = row.name.value_or(row.binary.path);
    if (const double time = std::round(row.share * catalogue.total_amount()); time > 0) own[name] = time;
    inclusive[name] = std::round(row.inclusive_share.value() * catalogue.total_amount());
  }
  CHECK(own == sums_by(samples, [&](const Sample& each) { return groups_of(each, {each.functions.back()}); }));
  CHECK(inclusive == sums_by(samples, [&](const Sample& each) { return groups_of(each, each.shown()); }));
}

TEST_CASE("no name breaks the folded format") {
  const Recording recording({{.functions = {"<[u8; 4]>::len", "two\nlines 7"}, .nanoseconds = 2000},
                             {.functions = {"<[u8: 4]>::len", "two\nlines 7"}, .nanoseconds = 3000}});
  const std::string text = folded_stacks(must(load_call_tree(recording.open(), quietly)));
  CHECK(text == "<[u8: 4]>::len;two\\x0alines 7 5\n");
  CHECK(begins_as_own_output(text));
  CHECK_FALSE(begins_as_own_output("Chapter 1\n"));
}

TEST_CASE("the middle of a stack that is too deep is one marker") {
  std::vector<std::string> functions(3 * kMaxStackDepth, "again");
  functions.front() = "main";
  const Recording recording({{.functions = functions}});
  const std::string text = folded_stacks(must(load_call_tree(recording.open(), quietly)));
  CHECK_THAT(text,
             Catch::StartsWith("main;again;") && Contains("again;[folded];again") && Catch::EndsWith("again 1\n"));
}

TEST_CASE("a binary that only calls others has inclusive time") {
  const Recording recording({{.functions = {"caller", "k1"}}, {.functions = {"k2"}}});
  const Ranking ranking = must(rank_functions(recording.open("[jit]"), 0, quietly, Inclusion::Ordered));
  REQUIRE(ranking.functions.size() == 1);
  CHECK(ranking.functions[0].name == "caller");
  CHECK(ranking.functions[0].share == 0);
  CHECK(ranking.functions[0].inclusive_share == 0.5);
}

TEST_CASE("what cannot be summed is refused, with a remedy") {
  const Recording recording({{.functions = {"a"}, .has_stack = false}});
  const Catalogue catalogue = recording.open();
  const auto refusal = [](const auto& result) { return result ? std::string() : result.error().message; };
  CHECK_FALSE(must(rank_functions(catalogue, 0, quietly, Inclusion::Shown)).functions.at(0).inclusive_share);
  CHECK_THAT(refusal(rank_functions(catalogue, 0, quietly, Inclusion::Ordered)), Contains("record again with stacks"));
  for (const char* by : {"inlined", "line", "binary", "thread", "service"}) {
    CHECK_THAT(refusal(break_down(catalogue, by, Inclusion::Ordered, 0, quietly)), Contains("needs call stacks"));
  }
  CHECK_THAT(refusal(break_down(catalogue, "pod", Inclusion::None, 0, quietly)),
             Contains("'pod'; they have command, service"));
  CHECK_THAT(refusal(break_down(catalogue, "line", Inclusion::None, 0, quietly)), Contains("need debug information"));
  CHECK_THAT(refusal(break_down(recording.open("[jit]"), "thread", Inclusion::None, 0, quietly)),
             Contains("leave out --binary"));
}

}  // namespace
}  // namespace cfgprof::test
