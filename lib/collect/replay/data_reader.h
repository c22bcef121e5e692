#pragma once

#include <optional>
#include <string>

#include "collect/replay/data_header.h"
#include "collect/replay/stray_bytes.h"
#include "collect/replay/zstd_stream.h"
#include "model/evidence/recording_marks.h"

namespace cfgprof {

/// A kernel record that is known to decode, or the end of one of perf's rounds of reading the rings.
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

  /// The next record, or nothing at the end. Valid until the next call.
  Result<std::optional<DataRecord>> next();

  /// For a pipe, the description grows as records are read.
  [[nodiscard]] const DataDescription& description() const { return description_; }
  [[nodiscard]] std::uint64_t position() const { return input_.position(); }
  [[nodiscard]] std::optional<std::uint64_t> size() const { return input_.size(); }

  // The rest is valid once the end is reached.

  /// Covers the records alone, so a copy that has lost only its last sections has the same digest.
  [[nodiscard]] std::string digest() const { return input_.digest(); }
  [[nodiscard]] RecordingMarks marks() const;
  [[nodiscard]] const StrayBytes& stray_bytes() const { return stray_; }
  /// Says how the file is incomplete; empty if it is whole.
  [[nodiscard]] const std::string& incomplete() const { return extent_.incomplete; }
  /// Whether the file holds a hardware trace, such as Intel PT, which is skipped.
  [[nodiscard]] bool holds_trace() const { return holds_trace_; }

 private:
  explicit DataReader(DataInput input) : input_(std::move(input)) {}

  Result<ByteView> next_decompressed();
  Result<ByteView> next_stored();
  Result<> skip_stray_bytes();
  Result<> skip_payload();
  Result<> read_tool_record(std::uint32_t type, ByteView record);
  Result<DataRecord> checked(std::uint32_t type, ByteView record) const;
  void count_sample();
  void note_truncation();
  [[nodiscard]] Failure corrupt(std::string_view why) const;

  DataInput input_;
  DataDescription description_;
  DataExtent extent_;
  std::optional<ZstdStream> compressed_;
  std::uint64_t offset_ = 0;   // of the last stored record
  std::uint64_t payload_ = 0;  // the bytes after that record that belong to no record
  bool decompressed_ = false;  // whether the present record was decompressed from that one
  bool holds_trace_ = false;
  StrayBytes stray_;
  std::uint64_t samples_ = 0;
  std::uint64_t next_marked_ = 1;
  std::string marks_;
};

}  // namespace cfgprof
