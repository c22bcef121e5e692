#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// The longest time range of one shipment, which bounds how far before a time a reader must look. Data that is already
/// stored relies on it.
constexpr std::chrono::hours kMaxShipmentSpan{2};

struct ShippedModule {
  Module module;
  std::string code_hash;  // empty if no file of it has been seen
};

/// Consecutive batches of one run, which are sent to ClickHouse as their sum. This holds everything but their rows.
struct Shipment {
  std::string run;
  std::uint64_t sequence = 0;
  std::uint64_t last_sequence = 0;
  TimeRange window;
  std::string program;
  std::string host;
  std::string source;  // the name of the sample source in use
  std::map<std::string, std::string> facts;
  CollectionTotals totals;
  std::vector<ShippedModule> modules;  // indexed by the rows' `ModuleIndex`
};

/// The rows of a shipment for one table, encoded as the body of an INSERT.
struct EncodedInsert {
  std::string target;  // "table (column, ...)"
  Bytes body;
};

}  // namespace cfgprof
