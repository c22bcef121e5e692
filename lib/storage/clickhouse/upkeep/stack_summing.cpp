#include "storage/clickhouse/upkeep/stack_summing.h"

#include <fmt/format.h>

#include <cmath>
#include <map>

#include "base/bytes/byte_writer.h"
#include "base/bytes/compression.h"
#include "base/log.h"
#include "base/text.h"
#include "storage/rows/packed_stacks.h"

namespace cfgprof {
namespace {

constexpr std::uint64_t kMaxFramesPerDownload = 16'000'000;
constexpr double kMaxRoundingOfWeights = 1e-4;
constexpr std::size_t kTargetTreeInsertBytes = std::size_t{2} << 20;

constexpr std::string_view kTextsOfSeries = "run, source, event, unit";
constexpr std::string_view kFlagsOfSeries = "mispredictions, covers_kernel, weighting, has_stacks";

/// Reads `kTextsOfSeries`, `kFlagsOfSeries` and the labels, and returns them as an insert needs them.
Bytes read_series_columns(ByteReader& in) {
  ByteWriter out;
  for (int column = 0; column < 4; ++column) out.text(in.text("series"));
  out.append(in.take(4, "series"));
  for (const char* column : {"label_keys", "label_values"}) {
    const std::size_t count = in.count(column);
    out.varint(count);
    for (std::size_t i = 0; i < count; ++i) out.text(in.text(column));
  }
  return out.take();
}

/// Sums trees that come in the order of their series, and inserts the sums.
class TreeSummer {
 public:
  TreeSummer(ClickHouseClient& client, TimeRange day, std::uint64_t id) : client_(client), day_(day), id_(id) {}

  void add(ByteReader& in) {
    const auto series = in.read<std::uint64_t>("series");
    if (series != series_) close_series();
    series_ = series;
    series_columns_ = read_series_columns(in);
    const auto weight = in.read<double>("weight");
    std::vector<ModuleIndex> modules(in.count("modules"));
    for (ModuleIndex& module : modules) {
      const auto [known, is_new] =
          module_indices_.try_emplace(in.read<std::uint64_t>("module"), module_index(module_keys_.size()));
      if (is_new) module_keys_.push_back(known->first);
      module = known->second;
    }
    // One host's damaged tree must not keep a whole day from being rolled up.
    const Result<StackTree> tree = unpack_stacks(as_bytes(in.text("packed")), modules);
    if (tree) sum_.add(*tree);
    if (tree) added_weight_ += weight;
    if (!tree && in.ok()) log_warning("left out damaged stacks of {}: {}", iso_time(day_.start), tree.error().message);
  }

  Result<> finish() {
    close_series();
    insert();
    RETURN_IF_ERROR(status_);
    double stored = 0;
    const FleetRows rows{client_.table("stacks"), fmt::format("{} AND sequence = {}", starts_in(day_), id_)};
    RETURN_IF_ERROR(
        client_.select("SELECT sum(weight)" + rows.sql(), [&](ByteReader& in) { stored = in.read<double>("weight"); }));
    if (std::abs(stored - added_weight_) <= kMaxRoundingOfWeights * added_weight_) return {};
    return fail("the rolled-up stacks of {} weigh {} instead of {}, so that day stays as it is; run it again",
                iso_time(day_.start), stored, added_weight_);
  }

 private:
  void close_series() {
    const StackTree tree = std::exchange(sum_, StackSum(kMaxRolledUpFrames)).take_rolled_up();
    if (tree.frames.empty()) return;
    const PackedStacks packed = pack_stacks(tree);
    rows_.write(series_);
    rows_.append(series_columns_);
    rows_.write(id_);
    rows_.write(nanoseconds_of(day_.start));
    rows_.write(nanoseconds_of(day_.end));
    rows_.write(static_cast<std::uint32_t>(tree.frames.size()));
    rows_.write(packed.total.weight);
    rows_.varint(packed.modules.size());
    for (const ModuleIndex module : packed.modules) rows_.write(module_keys_.at(index_of(module)));
    rows_.text(as_text(packed.bytes));
    if (rows_.view().size() >= kTargetTreeInsertBytes) insert();
  }

  void insert() {
    const Bytes rows = rows_.take();
    if (rows.empty() || !status_) return;
    const std::string body = gzipped(as_text(rows));
    status_ = client_.insert({fmt::format("stacks (series, {}, {}, label_keys, label_values, sequence, start_time, "
                                          "end_time, frames, weight, modules, packed)",
                                          kTextsOfSeries, kFlagsOfSeries),
                              {body.begin(), body.end()}});
  }

  ClickHouseClient& client_;
  TimeRange day_;
  std::uint64_t id_;
  std::map<std::uint64_t, ModuleIndex> module_indices_;
  std::vector<std::uint64_t> module_keys_;
  std::uint64_t series_ = 0;
  Bytes series_columns_;
  StackSum sum_{kMaxRolledUpFrames};
  ByteWriter rows_;
  double added_weight_ = 0;
  Result<> status_;
};

}  // namespace

Result<> insert_summed_stacks(ClickHouseClient& client, const FleetRows& from, TimeRange day, std::uint64_t id) {
  std::uint64_t frames = 0;
  RETURN_IF_ERROR(client.select("SELECT sum(frames)" + from.sql(),
                                [&](ByteReader& in) { frames = in.read<std::uint64_t>("frames"); }));
  const std::uint64_t shares = 1 + (frames / kMaxFramesPerDownload);
  TreeSummer summer(client, day, id);
  for (std::uint64_t share = 0; share < shares; ++share) {
    RETURN_IF_ERROR(client.select(
        fmt::format(
            "SELECT series, {0}, {1}, any(label_keys), any(label_values), any(weight), any(modules), any(packed) {2} "
            "AND series % {3} = {4} GROUP BY series, start_time, sequence, {0}, {1} ORDER BY series, start_time",
            kTextsOfSeries, kFlagsOfSeries, from.sql(), shares, share),
        [&](ByteReader& in) { summer.add(in); }, ClickHouseClient::Rows::Wide));
  }
  return summer.finish();
}

}  // namespace cfgprof
