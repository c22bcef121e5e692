#pragma once

#include <optional>
#include <string>

#include "collect/replay/data_header.h"
#include "collect/replay/stray_bytes.h"
#include "collect/replay/zstd_stream.h"
#include "model/evidence/recording_marks.h"

namespace cfgprof {

/// One of the kernel's records, known to decode, or the end of a round.
struct DataRecord {
  ByteView bytes;                     // empty at the end of a round
  std::optional<std::size_t> event;   // absent for a sample of no known event, which cannot be decoded
  std::optional<std::uint64_t> time;  // absent if the recording cannot be put in time order
};

/// Streams the records of a perf.data file or pipe, in the order in which they are stored. Errors continue a sentence
/// that starts with the file's name.
class DataReader {
 public:
  static Result<DataReader> open(FileDescriptor file);

  /// Absent at the end. Valid until the next call.
  Result<std::optional<DataRecord>> next();

  /// In a pipe it grows as records are read.
  [[nodiscard]] const DataDescription& description() const { return description_; }
  [[nodiscard]] std::uint64_t position() const { return input_.position(); }
  [[nodiscard]] std::optional<std::uint64_t> size() const { return input_.size(); }

  // These hold once the end is reached.
  /// Of the records alone, so a copy that has lost only its last sections has the same.
  [[nodiscard]] std::string digest() const { return input_.digest(); }
  [[nodiscard]] RecordingMarks marks() const;
  [[nodiscard]] const StrayBytes& stray_bytes() const { return stray_; }
  /// How the file falls short; empty if it is whole.
  [[nodiscard]] const std::string& incomplete() const { return extent_.incomplete; }
  /// Whether it holds a processor's trace, which is passed over.
  [[nodiscard]] bool holds_trace() const { return holds_trace_; }

 private:
  explicit DataReader(DataInput input) : input_(std::move(input)) {}

  Result<ByteView> next_expanded();
  Result<ByteView> next_stored();
  Result<> skip_stray_bytes();
  Result<> skip_payload();
  Result<> absorb(std::uint32_t type, ByteView record);
  Result<DataRecord> checked(std::uint32_t type, ByteView record) const;
  void count_sample();
  void note_truncation();
  [[nodiscard]] Failure corrupt(std::string_view why) const;

  DataInput input_;
  DataDescription description_;
  DataExtent extent_;
  std::optional<ZstdStream> compressed_;
  std::uint64_t offset_ = 0;   // of the last stored record
  std::uint64_t payload_ = 0;  // bytes that follow it, and belong to no record
  bool expanded_ = false;      // the present record came out of that one
  bool holds_trace_ = false;
  StrayBytes stray_;
  std::uint64_t samples_ = 0;
  std::uint64_t next_marked_ = 1;
  std::string marks_;
};

}  // namespace cfgprof
