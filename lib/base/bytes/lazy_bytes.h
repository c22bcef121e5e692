#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/result.h"

namespace cfgprof {

/// A file in memory whose chunks are unpacked when they are first needed, so that the others cost neither time nor
/// memory. What no chunk covers reads as zeros. Thread-safe.
class LazyBytes {
 public:
  /// Writes the chunk that starts at `offset` to `room`, which ends where the next chunk or the file does.
  using Unpack = std::function<Result<>(std::uint64_t offset, std::span<std::uint8_t> room)>;

  /// `starts` are the chunks' offsets, in any order.
  static Result<std::shared_ptr<LazyBytes>> make(std::uint64_t size, std::vector<std::uint64_t> starts, Unpack unpack);

  LazyBytes(const LazyBytes&) = delete;
  LazyBytes& operator=(const LazyBytes&) = delete;
  ~LazyBytes();

  /// The whole file. Pass a part of it to `load` before reading that.
  [[nodiscard]] ByteView unloaded() const { return memory_; }
  /// Returns `part`. A chunk that cannot be unpacked is logged and reads as zeros, and `status` then fails.
  ByteView load(ByteView part) const;
  [[nodiscard]] Result<> status() const;

 private:
  LazyBytes(std::span<std::uint8_t> memory, std::vector<std::uint64_t> starts, Unpack unpack);
  void load_chunk(std::size_t chunk) const;

  std::span<std::uint8_t> memory_;
  std::vector<std::uint64_t> starts_;  // sorted
  Unpack unpack_;
  mutable std::vector<std::once_flag> loaded_;  // for each chunk
  mutable std::mutex error_mutex_;
  mutable std::optional<Error> error_;
};

}  // namespace cfgprof
