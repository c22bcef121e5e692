#pragma once

// Generates the evidence of look-ahead: real branches of given binaries, as often as their static estimates say.

#include <algorithm>
#include <cmath>
#include <random>

#include "analysis/estimate/analyser.h"
#include "analysis/recover/functions/likely_functions.h"
#include "busy_stacks.h"
#include "ingest/code/code_archive.h"
#include "storage/sqlite/function_sums.h"

namespace cfgprof::bench {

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
  std::size_t rank = 0;  // of its function in its service, from the hottest
};

struct Binary {
  FileOutline outline;
  Bytes function_ranges;
  FileDescriptor file;
  std::vector<std::vector<Place>> functions;
};

inline std::vector<Place> places_of(const Program& program, const AnalysedFunction& function) {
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

inline Result<Binary> load(const std::string& path, std::size_t max_functions) {
  ASSIGN_OR_RETURN(const Program program, ElfImage::open(path).and_then(Program::open));
  Binary binary{.outline = outline_file(program.image()), .function_ranges = list_likely_functions(program.image())};
  ASSIGN_OR_RETURN(binary.file, open_regular_file(path));
  const std::vector<FunctionId> functions = program.functions();
  const std::size_t stride = 1 + (functions.size() / max_functions / 2);
  for (std::size_t i = 0; i < functions.size() && binary.functions.size() < max_functions; i += stride) {
    const Result<AnalysedFunction> function = analyse(program, functions[i], Strategy::Heuristic);
    if (!function) continue;
    if (auto places = places_of(program, *function); !places.empty()) binary.functions.push_back(std::move(places));
  }
  return binary;
}

/// The busiest program, a library, and other programs.
inline Result<std::vector<Binary>> load_all(std::span<const std::string> paths) {
  std::vector<Binary> binaries;
  for (const std::string& path : paths) {
    const std::size_t functions = binaries.empty() ? kFunctionsOfBusiest : 3 * kFunctionsOfService;
    ASSIGN_OR_RETURN(binaries.emplace_back(), load(path, functions));
  }
  return binaries;
}

struct Service {
  std::string name;
  double share = 0;
  std::array<std::size_t, 2> binaries{};  // its program and the library
  std::array<std::vector<Place>, 2> places;
};

class Host {
 public:
  Host(std::vector<Binary> binaries, double cpus, bool with_stacks = true)
      : binaries_(std::move(binaries)), cpus_(cpus) {
    for (int rank = 0; rank < kServices; ++rank) {
      const std::size_t program = rank == 0 ? 0 : 2 + (rank % (binaries_.size() - 2));
      services_.push_back({fmt::format("service{}", rank),
                           zipf(rank, kServices),
                           {program, 1},
                           {pick(binaries_[program], rank == 0 ? kFunctionsOfBusiest : kFunctionsOfService, 0.8),
                            pick(binaries_[1], kFunctionsOfLibrary, 0.2)}});
    }
    if (!with_stacks) return;
    stacks_.emplace(module_index(binaries_.size()));
    for (const Service& service : services_) calls_.push_back(stacks_->calls_among(places_by_depth(service)));
  }

  Result<> store_code(SqliteWriter& store) {
    for (Binary& binary : binaries_) {
      RETURN_IF_ERROR(archive_code(store, binary.outline, binary.file.get()));
      if (holds_function_ranges(store.connection(), binary.outline.module) != true)
        RETURN_IF_ERROR(add_function_ranges(store.connection(), binary.outline.module, binary.function_ranges));
    }
    return {};
  }

  /// Gives one of the services' programs a new identity.
  void deploy() {
    Module& module = binaries_[2 + (random_() % (binaries_.size() - 2))].outline.module;
    module.build_id = fmt::format("{:016x}", random_() | 1);
    module.identity = identity_from_build_id(module.build_id);
  }

  /// With every service, each as busy as its share.
  Batch run_for(TimeRange window) { return run_for(window, "busy", usual_shares()); }

  /// What a scheduler might give one host of a fleet: equal slots, which go to services as often as their shares say.
  std::vector<double> fill_slots(int slots) {
    std::vector<double> shares = usual_shares();
    std::discrete_distribution<std::size_t> choose(shares.begin(), shares.end());
    std::ranges::fill(shares, 0);
    for (int slot = 0; slot < slots; ++slot) shares[choose(random_)] += 1.0 / slots;
    return shares;
  }

  Batch run_for(TimeRange window, const std::string& host, std::span<const double> shares) {
    const double cpu_seconds = cpus_ * std::chrono::duration<double>(window.end - window.start).count();
    Batch batch{.window = window};
    for (const Binary& binary : binaries_) batch.evidence.modules.push_back(binary.outline.module);
    if (stacks_) {
      batch.evidence.modules.push_back(kernel_module());
      batch.evidence.functions[module_index(binaries_.size())] = stacks_->kernel_functions();
    }
    for (const Service& service : services_) {
      const double share = shares[&service - services_.data()];
      if (share == 0) continue;
      EvidenceGroup& group = batch.evidence.groups.emplace_back(
          Source{SourceKind::Lookahead, "cpu-clock"},
          Labels{{"host", host}, {"unit", service.name + ".service"}, {"command", service.name}});
      for (std::size_t i = 0; i < 2; ++i) {
        add_rows(group, module_index(service.binaries.at(i)), service.places.at(i),
                 cpu_seconds * kTracesPerCpuSecond * share);
      }
      if (stacks_) {
        stacks_->add_stacks(group, calls_[&service - services_.data()],
                            window.end - window.start >= std::chrono::minutes(1));
      }
      for (const TickRow& tick : group.ticks) batch.totals.kept += tick.role == TickRole::Sample ? tick.tally.count : 0;
    }
    return batch;
  }

 private:
  [[nodiscard]] std::vector<double> usual_shares() const {
    std::vector<double> shares(services_.size());
    std::ranges::transform(services_, shares.begin(), &Service::share);
    return shares;
  }

  /// For each function: the program's from the coldest to the hottest, and then the library's.
  static std::vector<std::vector<CodeLocation>> places_by_depth(const Service& service) {
    std::vector<std::vector<CodeLocation>> all;
    for (std::size_t i = 0; i < 2; ++i) {
      std::map<std::size_t, std::vector<CodeLocation>, std::greater<>> by_rank;
      for (const Place& place : service.places.at(i))
        by_rank[place.rank].push_back({module_index(service.binaries.at(i)), place.start});
      for (auto& [rank, places] : by_rank) all.push_back(std::move(places));
    }
    return all;
  }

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
        places.back().rank = rank;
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
  std::optional<StackMaker> stacks_;
  std::vector<ServiceCalls> calls_;  // for each service
};

}  // namespace cfgprof::bench
