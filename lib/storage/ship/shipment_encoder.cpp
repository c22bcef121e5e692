#include "storage/ship/shipment_encoder.h"

#include <nettle/sha2.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "base/bytes/gzip.h"
#include "storage/clickhouse/region.h"
#include "storage/rows/row_kind.h"
#include "storage/rows/stored_names.h"

namespace cfgprof {
namespace {

constexpr std::size_t kElementsPerPiece = 4096;
constexpr std::size_t kBytesPerInsert = std::size_t{16} << 20;
// Far beyond what two hours can count, and it bounds the repeats of a damaged row.
constexpr std::uint64_t kMaxCount = std::uint64_t{1} << 44;

/// Cryptographic, since anyone who can run a program chooses what is hashed.
std::uint64_t key_of(ByteView bytes) {
  sha256_ctx hash{};
  sha256_init(&hash);
  sha256_update(&hash, bytes.size(), bytes.data());
  std::uint64_t key = 0;
  sha256_digest(&hash, sizeof key, reinterpret_cast<std::uint8_t*>(&key));
  return key;
}

/// The one encoding that every ClickHouse takes.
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

struct Element {
  std::uint32_t first;
  std::uint32_t second;
  std::uint32_t count;
  std::uint32_t traces;
  std::uint32_t misses;
  float weight;
};

/// What the elements of one row of the table share.
struct Shelf {
  RowKind kind;
  ModuleIndex module;
  ModuleIndex other_module;
  std::uint32_t first_high;
  std::uint32_t second_high;
  std::uint16_t region;

  friend auto operator<=>(const Shelf&, const Shelf&) = default;
};

using Shelves = std::map<Shelf, std::vector<Element>>;

void shelve(Shelves& shelves, RowKind kind, CodeLocation first, CodeLocation second, Tally tally,
            std::uint64_t misses) {
  const auto high = [](CodeLocation at) { return static_cast<std::uint32_t>(raw(at.offset) >> 32); };
  const auto take = [](std::uint64_t& left) {
    left = std::min(left, kMaxCount);
    const auto part = static_cast<std::uint32_t>(std::min<std::uint64_t>(left, UINT32_MAX));
    left -= part;
    return part;
  };
  std::vector<Element>& elements =
      shelves[{kind, first.module, second.module, high(first), high(second), region_of(first.offset)}];
  do {
    elements.push_back({static_cast<std::uint32_t>(first.offset), static_cast<std::uint32_t>(second.offset),
                        take(tally.count), take(tally.traces), take(misses),
                        static_cast<float>(std::exchange(tally.weight, 0))});
  } while (tally.count != 0 || tally.traces != 0 || misses != 0);
}

Shelves shelves_of(const EvidenceGroup& group) {
  Shelves shelves;
  for (const TickRow& row : group.ticks) {
    const auto kind = static_cast<RowKind>(static_cast<int>(RowKind::Samples) + static_cast<int>(row.role));
    shelve(shelves, kind, row.at, {row.at.module, FileOffset{row.flags ? *row.flags + 1U : 0U}}, row.tally, 0);
  }
  for (const RangeRow& row : group.ranges) {
    shelve(shelves, RowKind::Ranges, {row.module, row.start}, {row.module, row.end}, row.tally, 0);
  }
  for (const BranchRow& row : group.branches) {
    shelve(shelves, RowKind::Branches, row.from, row.to, row.tally, row.mispredictions);
  }
  return shelves;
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

EncodedInsert encode_modules(const Shipment& shipment) {
  ByteWriter out;
  std::set<std::uint64_t> named;
  for (const ShippedModule& each : shipment.modules) {
    const std::uint64_t key = module_key(each);
    out.write(key);
    out.text(each.module.path);
    out.text(each.module.identity);
    out.text(each.code_hash);
    out.text(kModuleKindNames.at(static_cast<std::size_t>(each.module.kind)));
    out.text(each.module.build_id);
    // A build's first entry has its latest path. The others are dated back, within the same partition.
    const Timestamp start = shipment.window.start;
    out.write(stored_time(named.insert(key).second ? start : Timestamp(std::chrono::floor<std::chrono::days>(start))));
  }
  return {"modules (module, path, identity, code_hash, kind, build_id, start_time)", gzip(out.view())};
}

void write_name(ByteWriter& out, const Shipment& shipment) {
  out.text(shipment.run);
  out.write(shipment.sequence);
  out.write(shipment.last_sequence);
  out.write(stored_time(shipment.window.start));
  out.write(stored_time(shipment.window.end));
}

EncodedInsert encode_totals(const Shipment& shipment) {
  const CollectionTotals& totals = shipment.totals;
  ByteWriter out;
  write_name(out, shipment);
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
  // First, so that no reader meets evidence of a module that it cannot name.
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
  write_name(shared, *shipment_);
  ByteWriter hashed = series;
  // Only if it is set, so that a flush of version 1 has the same key whichever version packs it.
  if (group.source.covers_kernel) hashed.write<std::uint8_t>(1);
  shared.write(key_of(hashed.view()));
  shared.append(series.view());

  // Numbered within the table's key, so that a longer copy of a shipment replaces every piece of a shorter one.
  std::map<std::tuple<RowKind, ModuleIndex, ModuleIndex, std::uint16_t>, std::uint32_t> pieces;
  for (const auto& [shelf, elements] : shelves_of(group)) {
    for (std::size_t first = 0; first < elements.size(); first += kElementsPerPiece) {
      evidence_.append(shared.view());
      evidence_.write(shelf.kind);
      evidence_.write(module_keys_.at(index_of(shelf.module)));
      evidence_.write(module_keys_.at(index_of(shelf.other_module)));
      evidence_.write(shelf.region);
      evidence_.write(pieces[{shelf.kind, shelf.module, shelf.other_module, shelf.region}]++);
      evidence_.write(shelf.first_high);
      evidence_.write(shelf.second_high);
      write_elements(evidence_,
                     std::span(elements).subspan(first, std::min(kElementsPerPiece, elements.size() - first)));
      evidence_.write<std::uint8_t>(group.source.covers_kernel ? 1 : 0);
      if (evidence_.view().size() >= kBytesPerInsert) close_evidence();
    }
  }
}

void ShipmentEncoder::close_evidence() {
  if (evidence_.view().empty()) return;
  inserts_.push_back(
      {"evidence (run, sequence, last_sequence, start_time, end_time, series, source, event, unit, mispredictions, "
       "label_keys, label_values, kind, module, other_module, region, piece, first_high, second_high, count, weight, "
       "firsts, seconds, counts, traces, misses, weights, covers_kernel)",
       gzip(evidence_.take())});
}

std::vector<EncodedInsert> ShipmentEncoder::finish() {
  close_evidence();
  inserts_.push_back(encode_totals(*shipment_));
  return std::move(inserts_);
}

EncodedInsert encode_version(std::uint32_t version, std::uint32_t oldest_usable) {
  ByteWriter out;
  out.write(version);
  out.write(oldest_usable);
  return {"schema_versions (version, oldest_usable)", gzip(out.view())};
}

EncodedInsert encode_code(const ShippedModule& module, std::uint64_t file_size, std::size_t piece_count,
                          std::span<const ShippedPiece> pieces) {
  ByteWriter out;
  for (const ShippedPiece& piece : pieces) {
    out.write(module_key(module));
    out.write(file_size);
    out.write(static_cast<std::uint32_t>(piece_count));
    out.write(raw(piece.offset));
    out.text(as_text(piece.compressed));
  }
  return {"code (module, file_size, pieces, file_offset, bytes)", gzip(out.view())};
}

}  // namespace cfgprof
