#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "storage/evidence_reader.h"

namespace cfgprof {

/// A reader that threads can share. `database->builds(...)` holds a lock for that call, if the reader needs one.
class Database {
 public:
  struct Turn {
    std::unique_lock<std::mutex> lock;
    EvidenceReader* reader;

    EvidenceReader* operator->() const { return reader; }
  };

  /// `mutex` is null if the reader is thread-safe by itself.
  Database(std::unique_ptr<EvidenceReader> reader, std::unique_ptr<std::mutex> mutex)
      : reader_(std::move(reader)), mutex_(std::move(mutex)) {}

  Turn operator->() const {
    return {mutex_ ? std::unique_lock(*mutex_) : std::unique_lock<std::mutex>(), reader_.get()};
  }

 private:
  std::unique_ptr<EvidenceReader> reader_;
  std::unique_ptr<std::mutex> mutex_;
};

/// Opens an SQLite file or a ClickHouse URL for reading.
Result<Database> open_database(const std::string& database);

}  // namespace cfgprof
