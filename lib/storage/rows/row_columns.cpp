#include "storage/rows/row_columns.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "base/bytes/compression.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxChunkRows = 16'384;
constexpr std::size_t kMaxRowsPerRead = 64;
// A plane is one byte of every value of a column. A shorter plane is not worth a zstd block with its own Huffman table.
constexpr std::size_t kMinRowsForOwnBlock = 256;
constexpr float kMaxWeight = std::numeric_limits<float>::max();

using Fields = std::array<std::uint64_t, kRowColumns>;

std::uint64_t zigzag(std::uint64_t difference) { return (difference << 1) ^ (0 - (difference >> 63)); }
std::uint64_t unzigzag(std::uint64_t coded) { return (coded >> 1) ^ (0 - (coded & 1)); }

/// Weights are stored as floats, whose rounding is far below the sampling noise.
float as_float(double weight) { return static_cast<float>(std::min<double>(weight, kMaxWeight)); }

std::uint64_t expected_weight_bits(std::uint64_t count, float mean_weight) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(count) * mean_weight);
}

/// Each field is the difference from a prediction, so that most are small.
Fields fields_of(const FlatRow& row, FileOffset previous, float mean_weight) {
  const Tally& tally = row.tally;
  return {
      zigzag(row.first - previous),
      zigzag(row.second - row.first),
      row.extra,
      tally.count,
      zigzag(tally.count - tally.traces),
      zigzag(std::bit_cast<std::uint32_t>(as_float(tally.weight)) - expected_weight_bits(tally.count, mean_weight))};
}

/// Rebuilds a column's values from its planes, from row `first` on.
template <std::size_t Width>
void gather(ByteView planes, std::size_t first, std::span<std::uint64_t> values) {
  using Value = std::conditional_t<Width <= 4, std::uint32_t, std::uint64_t>;
  const std::size_t rows = planes.size() / std::max<std::size_t>(Width, 1);
  const std::uint8_t* __restrict const bytes = planes.data();
  std::uint64_t* __restrict const out = values.data();
  for (std::size_t i = 0; i < values.size(); ++i) {
    Value value = 0;
    for (std::size_t plane = 0; plane != Width; ++plane)
      value |= Value{bytes[(plane * rows) + first + i]} << (8 * plane);
    out[i] = value;
  }
}

constexpr std::array kGatherers{gather<0>, gather<1>, gather<2>, gather<3>, gather<4>,
                                gather<5>, gather<6>, gather<7>, gather<8>};

}  // namespace

void RowPacker::add(const FlatRow& row) {
  chunk_.push_back(row);
  if (chunk_.size() == kMaxChunkRows) write_chunk();
}

void RowPacker::write_chunk() {
  Tally total;
  for (const FlatRow& row : chunk_) total += row.tally;
  const float mean_weight = as_float(total.weight / std::max(static_cast<double>(total.count), 1.0));
  out_.varint(chunk_.size());
  out_.write(mean_weight);

  std::vector<Fields> rows;
  rows.reserve(chunk_.size());
  Fields all_bits{};
  for (FileOffset previous{}; const FlatRow& row : chunk_) {
    const Fields& fields = rows.emplace_back(fields_of(row, std::exchange(previous, row.first), mean_weight));
    std::ranges::transform(all_bits, fields, all_bits.begin(), std::bit_or());
  }
  Bytes plane(rows.size());
  for (std::size_t column = 0; column < kRowColumns; ++column) {
    const auto width = static_cast<std::uint8_t>((std::bit_width(all_bits.at(column)) + 7) / 8);
    out_.write(width);
    for (int shift = 0; shift < 8 * width; shift += 8) {
      std::ranges::transform(rows, plane.begin(),
                             [&](const Fields& fields) { return static_cast<std::uint8_t>(fields[column] >> shift); });
      out_.append(plane);
      if (plane.size() >= kMinRowsForOwnBlock) plane_ends_.push_back(out_.view().size());
    }
  }
  chunk_.clear();
}

Bytes RowPacker::finish() {
  if (!chunk_.empty()) write_chunk();
  return compress(out_.take(), std::exchange(plane_ends_, {}));
}

Result<RowUnpacker> RowUnpacker::open(ByteView packed) {
  ASSIGN_OR_RETURN(Bytes plain, decompress(packed, kMaxUnpackedBytes));
  return RowUnpacker(std::move(plain));
}

void RowUnpacker::open_chunk() {
  chunk_rows_ = in_.varint("row count");
  mean_weight_ = in_.read<float>("mean weight");
  if (chunk_rows_ == 0 || chunk_rows_ > kMaxChunkRows) in_.reject("a chunk has an impossible number of rows");
  for (ByteView& column : columns_) {
    const auto width = in_.read<std::uint8_t>("column width");
    if (width > sizeof(std::uint64_t)) in_.reject("a column is too wide");
    column = in_.take(width * chunk_rows_, "column");
  }
  position_ = 0;
  previous_ = {};
}

std::span<const FlatRow> RowUnpacker::next() {
  if (position_ == chunk_rows_ && in_.remaining() > 0) open_chunk();
  if (!in_.ok() || position_ == chunk_rows_) return {};
  const std::size_t size = std::min(kMaxRowsPerRead, chunk_rows_ - position_);

  std::array<std::array<std::uint64_t, kMaxRowsPerRead>, kRowColumns> fields;
  for (std::size_t column = 0; column < kRowColumns; ++column) {
    const ByteView planes = columns_.at(column);
    kGatherers.at(planes.size() / chunk_rows_)(planes, position_, std::span(fields.at(column)).first(size));
  }
  position_ += size;

  const auto& [step, distance, extra, count, repeats, weight_residual] = fields;
  rows_.resize(size);
  FileOffset first = previous_;
  std::uint64_t max_weight_bits = 0;
  for (std::size_t i = 0; i < size; ++i) {
    first = first + unzigzag(step[i]);
    const std::uint64_t bits = expected_weight_bits(count[i], mean_weight_) + unzigzag(weight_residual[i]);
    max_weight_bits = std::max(max_weight_bits, bits);
    rows_[i] = {first,
                first + unzigzag(distance[i]),
                extra[i],
                {count[i], count[i] - unzigzag(repeats[i]), std::bit_cast<float>(static_cast<std::uint32_t>(bits))}};
  }
  previous_ = first;
  // As integers, the bits of infinities, NaNs and negative floats are all above those of the largest float.
  if (max_weight_bits <= std::bit_cast<std::uint32_t>(kMaxWeight)) return rows_;
  in_.reject("a weight is not a positive number");
  return {};
}

}  // namespace cfgprof
