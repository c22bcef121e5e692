// Usage: busy_month DATABASE DAYS CPUS BUSIEST-PROGRAM LIBRARY PROGRAM...
//
// Writes what a daemon would have stored by now of a host with so many busy CPUs, and retains it as the daemon does.
// The rows are real branches of the given binaries, as often as their static estimates say. To save hours, the further
// past is written in longer batches: they hold the rows that the roll-up of their flushes would.

#include <algorithm>
#include <cmath>
#include <random>

#include "collect/clocks.h"
#include "pipeline/analyser.h"
#include "pipeline/code_archive.h"
#include "store/retention.h"

namespace cfgprof {
namespace {

using namespace std::chrono_literals;

// Look-ahead at the default overhead gave about these on GCC.
constexpr double kTracesPerCpuSecond = 100;
constexpr double kBranchesPerTrace = 100;

constexpr int kServices = 60;
constexpr std::size_t kFunctionsOfBusiest = 8000;
constexpr std::size_t kFunctionsOfService = 400;
constexpr std::size_t kFunctionsOfLibrary = 60;

/// A block that ends in a jump.
struct Place {
  FileOffset start;
  FileOffset last;
  FileOffset target;
  double share = 0;
};

struct Binary {
  FileOutline outline;
  FileDescriptor file;
  std::vector<std::vector<Place>> functions;
};

std::vector<Place> places_of(const Program& program, const AnalysedFunction& function) {
  const auto offset = [&](ElfAddress at) {
    return to_file_offset(program.image().segments(), at).value_or(FileOffset{});
  };
  std::vector<Place> places;
  double total = 0;
  for (const Edge& edge : function.cfg.edges) {
    if (!edge.target || (edge.kind != EdgeKind::Taken && edge.kind != EdgeKind::Jump)) continue;
    const auto frequency = static_cast<double>(function.estimate.frequencies[index_of(edge.from)].value());
    places.push_back({offset(function.cfg.block(edge.from).range.start),
                      offset(function.cfg.instructions_of(edge.from).back().address), offset(*edge.target), frequency});
    total += frequency;
  }
  for (Place& place : places) place.share /= std::max(total, 1.0);
  return places;
}

Result<Binary> load(const std::string& path, std::size_t most_functions) {
  ASSIGN_OR_RETURN(const Program program, ElfImage::open(path).and_then(Program::open));
  Binary binary{.outline = outline_file(program.image())};
  ASSIGN_OR_RETURN(binary.file, open_regular_file(path));
  const std::size_t stride = 1 + (program.function_count() / most_functions / 2);
  for (std::size_t i = 0; i < program.function_count() && binary.functions.size() < most_functions; i += stride) {
    const Result<AnalysedFunction> function = analyse(program, function_id(i), Strategy::Heuristic);
    if (!function) continue;
    if (auto places = places_of(program, *function); !places.empty()) binary.functions.push_back(std::move(places));
  }
  return binary;
}

struct Service {
  std::string name;
  double share = 0;
  std::array<std::size_t, 2> binaries{};  // its program and the library
  std::array<std::vector<Place>, 2> places;
};

class Host {
 public:
  Host(std::vector<Binary> binaries, double cpus) : binaries_(std::move(binaries)), cpus_(cpus) {
    for (int rank = 0; rank < kServices; ++rank) {
      const std::size_t program = rank == 0 ? 0 : 2 + (rank % (binaries_.size() - 2));
      services_.push_back({fmt::format("service{}", rank),
                           zipf(rank, kServices),
                           {program, 1},
                           {pick(binaries_[program], rank == 0 ? kFunctionsOfBusiest : kFunctionsOfService, 0.8),
                            pick(binaries_[1], kFunctionsOfLibrary, 0.2)}});
    }
  }

  Result<> store_code(SqliteWriter& store) {
    for (Binary& binary : binaries_) RETURN_IF_ERROR(archive_code(store, binary.outline, binary.file.get()));
    return {};
  }

  /// Gives one of the services' programs a new identity.
  void deploy() {
    Module& module = binaries_[2 + (random_() % (binaries_.size() - 2))].outline.module;
    module.build_id = fmt::format("{:016x}", random_() | 1);
    module.identity = identity_from_build_id(module.build_id);
  }

  Batch run_for(TimeRange window) {
    const double cpu_seconds = cpus_ * std::chrono::duration<double>(window.end - window.start).count();
    Batch batch{.window = window};
    for (const Binary& binary : binaries_) batch.evidence.modules.push_back(binary.outline.module);
    for (const Service& service : services_) {
      EvidenceGroup& group = batch.evidence.groups.emplace_back(
          Source{SourceKind::Lookahead, "cpu-clock"},
          Labels{{"host", "busy"}, {"unit", service.name + ".service"}, {"command", service.name}});
      for (std::size_t i = 0; i < 2; ++i) {
        add_rows(group, module_index(service.binaries.at(i)), service.places.at(i),
                 cpu_seconds * kTracesPerCpuSecond * service.share);
      }
      for (const TickRow& tick : group.ticks) batch.totals.kept += tick.role == TickRole::Sample ? tick.tally.count : 0;
    }
    return batch;
  }

 private:
  static double zipf(std::size_t rank, std::size_t count) {
    return 1 / (static_cast<double>(rank + 1) * (std::log(static_cast<double>(count)) + 0.58));
  }

  std::vector<Place> pick(Binary& binary, std::size_t count, double share) {
    std::ranges::shuffle(binary.functions, random_);
    std::vector<Place> places;
    for (std::size_t rank = 0; rank < std::min(count, binary.functions.size()); ++rank) {
      for (const Place& place : binary.functions[rank]) {
        places.push_back(place);
        places.back().share *= share * zipf(rank, count);
      }
    }
    std::ranges::sort(places, {}, &Place::start);
    return places;
  }

  /// With about the spread of a Poisson count.
  Tally draw(double expected, double weight) {
    const double chance = static_cast<double>(random_() >> 11) * 0x1p-53;
    const double noise = expected < 4 ? chance : (chance - 0.5) * std::sqrt(12 * expected);
    const auto count = static_cast<std::uint64_t>(expected + noise);
    return {count, (count + 2) / 3, static_cast<double>(count) * weight * (0.9 + (0.2 * chance))};
  }

  void add_rows(EvidenceGroup& group, ModuleIndex module, const std::vector<Place>& places, double traces) {
    constexpr double kPeriod = 1e9 / kTracesPerCpuSecond;
    for (const Place& place : places) {
      const Tally tally = draw(traces * kBranchesPerTrace * place.share, kPeriod / 500);
      if (tally.count == 0) continue;
      group.branches.push_back({{module, place.last}, {module, place.target}, tally});
      group.ranges.push_back({module, place.start, place.last, tally});
      const Tally ticks = draw(traces * place.share, kPeriod);
      if (ticks.count == 0) continue;
      const Tally ends{ticks.count, ticks.count, ticks.weight / 500};
      group.ticks.push_back({{module, place.start}, TickRole::Sample, 0, ticks});
      group.ticks.push_back({{module, place.start}, TickRole::TraceStart, std::nullopt, ends});
      group.ticks.push_back({{module, place.last}, TickRole::TraceEnd, std::nullopt, ends});
    }
  }

  std::mt19937_64 random_{1};  // NOLINT(bugprone-random-generator-seed): every run is to be the same
  std::vector<Binary> binaries_;
  double cpus_;
  std::vector<Service> services_;
};

Nanoseconds batch_length(Nanoseconds age) {
  if (age > 60h) return 12h;
  if (age > 3h) return 1h;
  return age > 5min ? 1min : 10s;
}

Result<> generate(const std::vector<std::string>& words) {
  std::vector<Binary> binaries;
  for (std::size_t i = 3; i < words.size(); ++i) {
    ASSIGN_OR_RETURN(binaries.emplace_back(), load(words[i], i == 3 ? kFunctionsOfBusiest : 3 * kFunctionsOfService));
  }
  Host host(std::move(binaries), std::stod(words[2]));
  ASSIGN_OR_RETURN(SqliteWriter store, SqliteWriter::open(words[0]));
  Retention retention(store.connection(), [](const std::string& /*identity*/) { return false; });

  const Timestamp end = std::chrono::system_clock::now();
  std::uint64_t sequence = 0;
  std::uint64_t most_bytes = 0;
  Nanoseconds longest_step{};
  for (Timestamp now = std::chrono::floor<std::chrono::days>(end - (24h * std::stoi(words[1]))); now < end;) {
    if (now.time_since_epoch() % 24h == 0h) host.deploy();
    RETURN_IF_ERROR(host.store_code(store));
    const Timestamp start = std::exchange(now, now + batch_length(end - now));
    RETURN_IF_ERROR(store.add_batch({"generated", "cfgprofd", "busy"}, sequence++, host.run_for({start, now})));
    for (auto progress = Retention::Progress::More; progress == Retention::Progress::More;) {
      const Nanoseconds before = read_clock(CLOCK_THREAD_CPUTIME_ID);
      ASSIGN_OR_RETURN(progress, retention.step({}, now));
      longest_step = std::max(longest_step, read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
    }
    ASSIGN_OR_RETURN(const Connection::FileState file, store.connection().file_state());
    most_bytes = std::max(most_bytes, file.bytes);
  }
  fmt::print("{} {}\n", most_bytes, std::chrono::duration<double>(longest_step).count());
  return {};
}

}  // namespace
}  // namespace cfgprof

int main(int argc, char** argv) {
  const cfgprof::Result<> done =
      argc < 7 ? cfgprof::fail("too few arguments") : cfgprof::generate({argv + 1, argv + argc});
  if (!done) fmt::print(stderr, "busy_month: {}\n", done.error().message);
  return done ? 0 : 1;
}
