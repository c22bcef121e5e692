#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "model/evidence/batch.h"

namespace cfgprof {

/// No shipment spans more, so a reader knows how far before a time to look. Stored data relies on it.
constexpr std::chrono::hours kMaxShipment{2};

struct ShippedModule {
  Module module;
  std::string code_hash;  // empty if no file of it has been seen
};

/// Consecutive batches of one run, which travel to a server as their sum. This is all but their rows.
struct Shipment {
  std::string run;
  std::uint64_t sequence = 0;
  std::uint64_t last_sequence = 0;
  TimeRange window;
  std::string program;
  std::string host;
  std::string source;  // the one in use
  std::map<std::string, std::string> facts;
  CollectionTotals totals;
  std::vector<ShippedModule> modules;  // what the rows' `ModuleIndex` counts in
};

/// Part of a shipment, ready to send.
struct EncodedInsert {
  std::string target;  // "table (column, ...)"
  Bytes body;
};

}  // namespace cfgprof
