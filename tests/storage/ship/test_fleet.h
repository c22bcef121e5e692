#pragma once

// Hosts that ship random batches, and ways to compare what a server then answers with what SQLite does.

#include <fmt/format.h>

#include <cstdlib>

#include "../sqlite/random_batch.h"
#include "base/bytes/compression.h"
#include "storage/clickhouse/fleet_reader.h"
#include "storage/rows/packed_functions.h"
#include "storage/ship/spool.h"
#include "storage/ship/unshipped_flushes.h"
#include "storage/sqlite/sqlite_reader.h"
#include "support/temp_dir.h"

namespace cfgprof::test {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

/// A daemon's database, with shipping on.
struct Host {
  explicit Host(const std::string& name)
      : store(must(SqliteWriter::open(path))),
        spool(must(Spool::open(path))),
        run{name, "cfgprofd", name, {.budget = 0.025, .max_delay = 610s}} {
    must(spool.switch_shipping(true));
  }

  void flush(const Batch& batch) { must(store.add_batch(run, sequence++, batch)); }

  /// The end of the oldest flush that the server has not acknowledged.
  [[nodiscard]] std::optional<Timestamp> oldest_waiting() const {
    const Timestamp now = kMidnight + 9999h;
    const Nanoseconds lag = must(must(summarise_spool(path, now))).lag;
    return lag == 0s ? std::nullopt : std::optional(now - lag);
  }

  /// Sends each insert twice, as after a lost reply.
  void ship(ClickHouseClient& client) {
    must(spool.pack_flushes());
    const auto send = [&](const EncodedInsert& insert) {
      return client.insert(insert).and_then([&] { return client.insert(insert); });
    };
    while (must(spool.send_oldest(send))) continue;
    while (must(spool.upload_pending_functions(client, uploads_code))) continue;
    while (must(spool.upload_pending_code(&client))) continue;
  }

  /// Packs the queued flushes with a fake insert of 100 bytes for each shipment. Returns the shipments.
  std::vector<Shipment> pack() {
    std::vector<Shipment> all;
    while (const auto flushes = must(UnshippedFlushes::oldest(store.connection()))) {
      all.push_back(flushes->shipment());
      const EncodedInsert insert{std::to_string(all.back().sequence), Bytes(100)};
      must(flushes->replace_with({&insert, 1}));
    }
    return all;
  }

  void store_code(const Module& module, const std::string& hash, std::string_view text) {
    must(store.claim_code(module, hash));
    must(store.add_code(module, text.size() + 1, {FileOffset{0}, compress(as_bytes("!"))}));
    must(store.add_code(module, text.size() + 1, {FileOffset{1}, compress(as_bytes(text))}));
    must(store.complete_code(module, text.size() + 1));
  }

  TempDir folder;
  std::string path = folder / "host.db";
  SqliteWriter store;
  Spool spool;
  RunName run;
  std::uint64_t sequence = 0;
  bool uploads_code = true;
};

inline std::mt19937_64 seeded() { return std::mt19937_64(1); }  // NOLINT(bugprone-random-generator-seed)

/// A database of its own on the server under test.
struct Fleet {
  explicit Fleet(std::string_view database) {
    const char* server = std::getenv("CFGPROF_TEST_SERVER");
    REQUIRE(server != nullptr);
    access.url = fmt::format("{}/{}", server, database);
    client = must(ClickHouseClient::open(access));
  }

  ClickHouseAccess access;
  std::unique_ptr<ClickHouseClient> client;
};

inline std::string text_of(const Source& source) {
  return fmt::format("{} {} {} {} {} {} {}", name_of(source.kind), source.event, name_of(source.unit),
                     source.reports_mispredictions, source.covers_kernel, source.weighting, source.has_stacks);
}

inline std::string text_of(const TimeRange& window) {
  return fmt::format("{} {}", window.start.time_since_epoch().count(), window.end.time_since_epoch().count());
}

inline void add_lines(std::vector<std::string>& lines, const std::string& of, const Evidence& evidence) {
  for (const EvidenceGroup& group : evidence.groups) {
    const auto add = [&](std::string_view kind, CodeLocation a, CodeLocation b, const Tally& tally,
                         std::uint64_t more) {
      lines.push_back(fmt::format("{} {} {} {}+{} {}+{} {} {} {} {}", of, text_of(group.source), kind,
                                  evidence.modules.at(index_of(a.module)).identity, raw(a.offset),
                                  evidence.modules.at(index_of(b.module)).identity, raw(b.offset), tally.count,
                                  tally.traces, tally.weight, more));
    };
    for (const BranchRow& row : group.branches) add("branch", row.from, row.to, row.tally, row.mispredictions);
    for (const RangeRow& row : group.ranges) add("range", {row.module, row.start}, {row.module, row.end}, row.tally, 0);
    for (const TickRow& row : group.ticks) {
      add(fmt::format("tick{}", static_cast<int>(row.role)), row.at, row.at, row.tally, row.flags.value_or(999));
    }
    std::vector<std::string> stacks;
    for (const StackFrame& frame : group.stacks.frames) {
      if (frame.kind == FrameKind::Thread) {
        stacks.push_back(group.stacks.threads.at(raw(frame.at.offset)));
      } else {
        const std::string module =
            frame.kind == FrameKind::Code ? evidence.modules.at(index_of(frame.at.module)).identity : "";
        stacks.push_back(fmt::format("{};{}+{}", stacks.at(frame.parent), module, raw(frame.at.offset)));
      }
      lines.push_back(
          fmt::format("{} {} {} {} {}", of, text_of(group.source), stacks.back(), frame.count, frame.weight));
    }
  }
}

/// A store may sum the samples of a named function, and give a source's samples in several groups.
inline void add_sample_sums(std::vector<std::string>& lines, const Module& module, const Evidence& evidence) {
  const bool has_slots = module.kind == ModuleKind::Kernel || module.kind == ModuleKind::Jit;
  const auto place_of = [&](FileOffset offset) { return raw(has_slots ? slot_holding(offset) : offset); };
  std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, Tally> sums;
  for (const EvidenceGroup& group : evidence.groups) {
    const std::string source = text_of(group.source);
    for (const TickRow& row : group.ticks)
      sums[{source, place_of(row.at.offset), place_of(row.at.offset)}] += row.tally;
    for (const RangeRow& row : group.ranges) sums[{source, place_of(row.start), place_of(row.end)}] += row.tally;
  }
  for (const auto& [key, tally] : sums) {
    const auto& [source, first, last] = key;
    lines.push_back(
        fmt::format("sum of {} {} {} {} {} {}", module.identity, source, first, last, tally.count, tally.weight));
  }
}

constexpr FileOffset kFar{0x7fff'1234'5678'9abc};

/// The answers to every query, as sorted lines. If `is_brief`, a file's rows are read only once.
inline std::vector<std::string> answers(EvidenceReader& reader, const Selection& selection, bool is_brief = false) {
  std::vector<std::string> lines;
  for (const StoredBuild& build : must(reader.builds(selection))) {
    const std::string& identity = build.summary.module.identity;
    lines.push_back(fmt::format("build {} {} {} {} {} {} {}", identity, name_of(build.summary.module.architecture),
                                fmt::join(build.paths, ","), build.summary.samples,
                                text_of(build.summary.seen.value_or(TimeRange{})), build.file_size, build.code_hash));
    for (const Exposure& each : build.exposures) {
      lines.push_back(fmt::format("exposure {} {} {}", identity, text_of(each.source), each.weight));
    }
    add_lines(lines, "all of " + identity, must(reader.evidence(selection, identity, EvidenceDetail::Everything)));
    add_sample_sums(lines, build.summary.module, must(reader.sample_sums(selection, identity)));
    const CpuModel cpu = must(reader.cpu_model(selection, identity));
    lines.push_back(fmt::format("cpu {} {} {}", identity, cpu.name, cpu.id));
    if (is_brief && build.summary.module.kind != ModuleKind::Jit) continue;
    add_lines(lines, "samples of " + identity, must(reader.evidence(selection, identity, EvidenceDetail::SamplesOnly)));
    add_lines(lines, "to blend of " + identity,
              must(reader.evidence(selection, identity, EvidenceDetail::WithoutTraceStarts)));
    const CodePart some{
        identity, {{FileOffset{2}, FileOffset{300'000}}, {FileOffset{900'000}, FileOffset{901'000}}, {kFar, kFar + 1}}};
    add_lines(lines, "some of " + identity, must(reader.evidence_in(selection, some, EvidenceDetail::Everything)));
    add_lines(lines, "none of " + identity,
              must(reader.evidence_in(selection, {identity, {}}, EvidenceDetail::Everything)));
    for (const NamedFunction& each : must(reader.named_functions({}, identity))) {
      lines.push_back(fmt::format("function {} {} {} {}", identity, raw(each.start), each.name,
                                  fmt::join(each.code ? pack_compiled_code(*each.code) : Bytes(), ",")));
      if (each.start != named_function(1).start) continue;
      const CodePart slot{identity, {{each.start, each.start + kFunctionSlotBytes}}};
      add_lines(lines, "in " + each.name, must(reader.evidence_in(selection, slot, EvidenceDetail::SamplesOnly)));
    }
  }
  add_lines(lines, "stacks", must(reader.stacks(selection)));
  const std::string first = build(1).identity;
  for (const LabelSummary& each : must(reader.labels(selection, std::vector{first}))) {
    lines.push_back(fmt::format("label {} {} {}", each.key, each.value, each.samples));
  }
  for (const LabelExposure& each : must(reader.label_exposures(selection, std::nullopt))) {
    lines.push_back(
        fmt::format("{}={} {} {} {}", each.key, each.value, text_of(each.source), each.samples, each.weight));
  }
  const CodePart part{first, {{FileOffset{0}, FileOffset{1}}, {FileOffset{2}, FileOffset{1ULL << 40}}}};
  const CodePart counted{unsampled_module().identity, part.ranges};
  const FileOffset slot = named_function(1).start;
  const CodePart compiled{jit_module().identity, {{slot, slot + kFunctionSlotBytes}}};
  for (const HistoryRow& each :
       must(reader.history(selection, std::nullopt, 1h, {part, part, {build(2).identity, {}}, counted, compiled}))) {
    lines.push_back(fmt::format("history {} {} {} {}", text_of(each.window), text_of(each.source), each.weight,
                                fmt::join(each.part_weights, ",")));
  }
  for (const HistoryRow& each : must(reader.history(selection, std::vector{first}, 1h, {}))) {
    lines.push_back(fmt::format("history of one {} {} {}", text_of(each.window), text_of(each.source), each.weight));
  }
  for (const HostHealth& each : must(reader.health(selection))) {
    lines.push_back(fmt::format("health {} {} {} {} {} {} {} {} {}", each.host, each.is_daemon, text_of(each.seen),
                                each.budget, each.max_delay.count(), each.kept, each.dropped, each.profiled_cpu.count(),
                                each.added_cpu.count()));
  }
  std::ranges::sort(lines);
  return lines;
}

inline void check_same(const std::vector<std::string>& ours, const std::vector<std::string>& theirs) {
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  CHECK((our == ours.end() ? "" : *our) == (their == theirs.end() ? "" : *their));
}

inline const std::string kOddText("it's \\ \"odd\"\n\0\xff {database} -- %41", 31);

/// Hosts differ in their source. The first has rows that do not fit the usual columns, and the third many regions. The
/// second and third have two series that differ only in their weighting.
inline Batch batch_of(std::mt19937_64& random, int host, Timestamp start) {
  const std::array<std::uint64_t, 6> places{200, 4, 8'000'000, 4, 4, 4};
  Batch batch = random_batch(random, start, host == 0 ? 2500 : 20, places.at(host), 1 + (host / 3), host % 3 != 0);
  EvidenceGroup& group = batch.evidence.groups.at(0);
  group.labels = {{"host", std::to_string(host)}, {kOddText, host == 1 ? kOddText : ""}};
  if (host % 2 == 0)
    group.source = {SourceKind::Hardware, kOddText, PeriodUnit::TakenBranches, true, group.source.covers_kernel};
  for (BranchRow& row : group.branches) row.mispredictions *= group.source.reports_mispredictions ? 1 : 0;
  if (host == 0) {
    const CodeLocation far{module_index(0), kFar};
    group.branches.push_back({far, {module_index(0), FileOffset{1}}, {1ULL << 34, 1ULL << 33, 2}, 1ULL << 32});
    group.ticks.push_back({far, TickRole::Sample, 0xffff, {3, 3, 4}});
  }
  if (host == 1 || host == 2) {
    EvidenceGroup newer = group;
    newer.source.weighting = 2;
    for (TickRow& row : newer.ticks) row.tally.weight *= 2;
    batch.evidence.groups.push_back(std::move(newer));
  }
  return batch;
}

}  // namespace cfgprof::test
