#include "storage/ship/shipment_encoder.h"

#include <nettle/sha2.h>

#include <algorithm>
#include <array>
#include <set>

#include "base/bytes/compression.h"
#include "storage/rows/packed_stacks.h"
#include "storage/rows/row_encoding.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxElementsPerPiece = 4096;
constexpr std::size_t kTargetInsertBytes = std::size_t{16} << 20;
constexpr std::size_t kTargetStackInsertBytes = std::size_t{2} << 20;  // they are compressed already
// Far more than a shipment can count. It bounds the number of elements that a damaged row is spread over.
constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 44;

/// A 64-bit hash. It is cryptographic, since anyone who can run a program chooses what is hashed.
std::uint64_t key_of(ByteView bytes) {
  sha256_ctx hash{};
  sha256_init(&hash);
  sha256_update(&hash, bytes.size(), bytes.data());
  std::uint64_t key = 0;
  sha256_digest(&hash, sizeof key, reinterpret_cast<std::uint8_t*>(&key));
  return key;
}

/// gzip is the only compression that every version of ClickHouse accepts.
Bytes gzip(ByteView plain) {
  const std::string packed = gzipped(as_text(plain));
  return {packed.begin(), packed.end()};
}

void write_keys_and_values(ByteWriter& out, const std::map<std::string, std::string>& pairs) {
  out.varint(pairs.size());
  for (const auto& [key, value] : pairs) out.text(key);
  out.varint(pairs.size());
  for (const auto& [key, value] : pairs) out.text(value);
}

std::int64_t stored_time(Timestamp time) { return time.time_since_epoch().count(); }

/// One element of the arrays in a row of the table `evidence`.
struct Element {
  std::uint32_t first;
  std::uint32_t second;
  std::uint32_t count;
  std::uint32_t traces;
  std::uint32_t misses;
  float weight;
  std::uint32_t first_high;
  std::uint32_t second_high;
};

/// The columns that all elements of one table row share.
struct ArrayKey {
  RowSet set;
  bool has_highs;  // whether its elements have upper halves
  std::uint16_t region;

  friend auto operator<=>(const ArrayKey&, const ArrayKey&) = default;
};

std::map<ArrayKey, std::vector<Element>> arrays_of(const EvidenceGroup& group) {
  const auto high = [](std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32); };
  const auto take_32_bits = [](std::uint64_t& left) {
    left = std::min(left, kMaxCount);
    const auto part = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, UINT32_MAX));
    left -= part;
    return part;
  };
  std::map<ArrayKey, std::vector<Element>> arrays;
  for_each_flat_row(group, [&](const RowSet& set, const FlatRow& flat) {
    auto [first, second, misses, tally] = to_server_row(set.kind, flat);
    std::vector<Element>& elements =
        arrays[{set, high(raw(first) | second) != 0, high(raw(first)) != 0 ? kFarRegion : region_of(first)}];
    // A count that exceeds 32 bits is spread over several elements.
    do {
      elements.push_back({static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(second),
                          take_32_bits(tally.count), take_32_bits(tally.traces), take_32_bits(misses),
                          static_cast<float>(std::exchange(tally.weight, 0)), high(raw(first)), high(second)});
    } while (tally.count != 0 || tally.traces != 0 || misses != 0);
  });
  return arrays;
}

template <typename T>
void write_column(ByteWriter& out, std::span<const Element> elements, T Element::* field) {
  std::vector<T> values(elements.size());
  std::ranges::transform(elements, values.begin(), field);
  out.varint(values.size());
  out.append({reinterpret_cast<const std::uint8_t*>(values.data()), values.size() * sizeof(T)});
}

void write_elements(ByteWriter& out, std::span<const Element> elements) {
  Tally total;
  for (const Element& element : elements) total += {.count = element.count, .weight = element.weight};
  out.write(total.count);
  out.write(total.weight);
  for (const auto field : {&Element::first, &Element::second, &Element::count, &Element::traces, &Element::misses}) {
    write_column(out, elements, field);
  }
  write_column(out, elements, &Element::weight);
}

/// Those that schema version 2 added.
void write_later_source_columns(ByteWriter& out, const Source& source) {
  out.write<std::uint8_t>(source.covers_kernel ? 1 : 0);
  out.write(source.weighting);
  out.write<std::uint8_t>(source.has_stacks ? 1 : 0);
}

EncodedInsert encode_modules(const Shipment& shipment) {
  ByteWriter out;
  std::set<std::uint64_t> named;
  for (const ShippedModule& each : shipment.modules) {
    const std::uint64_t key = module_key(each);
    out.write(key);
    out.text(each.module.path);
    out.text(each.module.identity);
    out.text(each.code_hash);
    out.text(name_of(each.module.kind));
    out.text(each.module.build_id);
    out.text(name_of(each.module.architecture));
    // Readers show the path with the latest time. So date a build's older paths back to the start of the day.
    const Timestamp start = shipment.window.start;
    out.write(stored_time(named.insert(key).second ? start : Timestamp(std::chrono::floor<std::chrono::days>(start))));
  }
  return {"modules (module, path, identity, code_hash, kind, build_id, architecture, start_time)", gzip(out.view())};
}

void write_shipment_key(ByteWriter& out, const Shipment& shipment) {
  out.text(shipment.run);
  out.write(shipment.sequence);
  out.write(shipment.last_sequence);
  out.write(stored_time(shipment.window.start));
  out.write(stored_time(shipment.window.end));
}

EncodedInsert encode_totals(const Shipment& shipment) {
  const CollectionTotals& totals = shipment.totals;
  ByteWriter out;
  write_shipment_key(out, shipment);
  for (const std::string& text : {shipment.program, shipment.host, shipment.source}) out.text(text);
  out.write(totals.kept);
  out.write(totals.profiled_cpu.count());
  out.write(totals.added_cpu.count());
  std::array<ByteWriter, 3> columns;
  std::size_t length = 0;
  for (const CountCategory& category : kCountCategories) {
    for (const auto& [name, count] : totals.*category.counts) {
      columns[0].text(category.name);
      columns[1].text(name);
      columns[2].write(count);
      ++length;
    }
  }
  for (const ByteWriter& column : columns) {
    out.varint(length);
    out.append(column.view());
  }
  write_keys_and_values(out, shipment.facts);
  return {
      "shipments (run, sequence, last_sequence, start_time, end_time, program, host, source, kept, profiled_cpu, "
      "added_cpu, count_categories, count_names, counts, fact_names, fact_values)",
      gzip(out.view())};
}

}  // namespace

std::uint64_t module_key(const ShippedModule& module) {
  ByteWriter out;
  out.text(module.module.identity);
  out.text(module.code_hash);
  return key_of(out.view());
}

ShipmentEncoder::ShipmentEncoder(const Shipment& shipment) : shipment_(&shipment) {
  for (const ShippedModule& module : shipment.modules) module_keys_.push_back(module_key(module));
  // The modules go first, so that a reader never finds evidence of an unknown module.
  if (!shipment.modules.empty()) inserts_.push_back(encode_modules(shipment));
}

void ShipmentEncoder::add(const EvidenceGroup& group) {
  ByteWriter series;
  series.text(name_of(group.source.kind));
  series.text(group.source.event);
  series.text(name_of(group.source.unit));
  series.write<std::uint8_t>(group.source.reports_mispredictions ? 1 : 0);
  write_keys_and_values(series, group.labels);
  ByteWriter shared;
  write_shipment_key(shared, *shipment_);
  ByteWriter hashed = series;
  // Hash only what differs from the defaults, so that a flush from schema version 1 gets the same key from either
  // version. The two bytes cannot be confused, since a weighting that is hashed is never 1.
  if (group.source.covers_kernel) hashed.write<std::uint8_t>(1);
  if (group.source.weighting != 1) hashed.write(group.source.weighting);
  if (group.source.has_stacks) hashed.text("stacks");
  shared.write(key_of(hashed.view()));
  shared.append(series.view());
  add_stacks(group, shared.view());

  // Pieces are numbered within the table's key, so that a longer copy of a shipment replaces all of a shorter one.
  std::map<std::pair<RowSet, std::uint16_t>, std::uint32_t> pieces;
  for (const auto& [key, elements] : arrays_of(group)) {
    for (std::size_t first = 0; first < elements.size(); first += kMaxElementsPerPiece) {
      evidence_.append(shared.view());
      evidence_.write(key.set.kind);
      evidence_.write(module_keys_.at(index_of(key.set.module)));
      evidence_.write(module_keys_.at(index_of(key.set.other_module)));
      evidence_.write(key.region);
      evidence_.write(pieces[{key.set, key.region}]++);
      evidence_.write<std::uint64_t>(key.has_highs ? UINT64_MAX : 0);  // `first_high` and `second_high`
      const auto piece = std::span(elements).subspan(first, std::min(kMaxElementsPerPiece, elements.size() - first));
      write_elements(evidence_, piece);
      write_later_source_columns(evidence_, group.source);
      for (const auto field : {&Element::first_high, &Element::second_high})
        write_column(evidence_, piece.first(key.has_highs ? piece.size() : 0), field);
      if (evidence_.view().size() >= kTargetInsertBytes) close_evidence();
    }
  }
}

void ShipmentEncoder::add_stacks(const EvidenceGroup& group, ByteView series_columns) {
  if (group.stacks.frames.empty()) return;
  const PackedStacks packed = pack_stacks(group.stacks);
  stacks_.append(series_columns);
  write_later_source_columns(stacks_, group.source);
  stacks_.write(static_cast<std::uint32_t>(group.stacks.frames.size()));
  stacks_.write(packed.total.weight);
  stacks_.varint(packed.modules.size());
  for (const ModuleIndex module : packed.modules) stacks_.write(module_keys_.at(index_of(module)));
  stacks_.text(as_text(packed.bytes));
  if (stacks_.view().size() >= kTargetStackInsertBytes) close_stacks();
}

void ShipmentEncoder::close_stacks() {
  if (stacks_.view().empty()) return;
  inserts_.push_back(
      {"stacks (run, sequence, last_sequence, start_time, end_time, series, source, event, unit, mispredictions, "
       "label_keys, label_values, covers_kernel, weighting, has_stacks, frames, weight, modules, packed)",
       gzip(stacks_.take())});
}

void ShipmentEncoder::close_evidence() {
  if (evidence_.view().empty()) return;
  inserts_.push_back(
      {"evidence (run, sequence, last_sequence, start_time, end_time, series, source, event, unit, mispredictions, "
       "label_keys, label_values, kind, module, other_module, region, piece, first_high, second_high, count, weight, "
       "firsts, seconds, counts, traces, misses, weights, covers_kernel, weighting, has_stacks, first_highs, "
       "second_highs)",
       gzip(evidence_.take())});
}

std::vector<EncodedInsert> ShipmentEncoder::finish() {
  close_evidence();
  close_stacks();
  inserts_.push_back(encode_totals(*shipment_));
  return std::move(inserts_);
}

EncodedInsert encode_code(const ShippedModule& module, std::uint64_t file_size, std::size_t chunk_count,
                          std::span<const CodeChunk> chunks) {
  ByteWriter out;
  for (const CodeChunk& chunk : chunks) {
    out.write(module_key(module));
    out.write(file_size);
    out.write(static_cast<std::uint32_t>(chunk_count));
    out.write(raw(chunk.offset));
    out.text(as_text(chunk.compressed));
  }
  return {"code (module, file_size, pieces, file_offset, bytes)", gzip(out.view())};
}

EncodedInsert encode_functions(std::span<const ShippedFunction> functions, Timestamp day) {
  ByteWriter out;
  for (const ShippedFunction& function : functions) {
    out.write(function.module);
    out.write(function.start);
    out.write(stored_time(day));
    out.text(function.name);
    out.text(as_text(function.packed_code));
    out.write<std::uint8_t>(function.packed_code.empty() ? 0 : 1);
  }
  return {"functions (module, start, start_time, name, code, has_code)", gzip(out.view())};
}

}  // namespace cfgprof
