#include "base/bytes/lazy_bytes.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/log.h"

namespace cfgprof {

Result<std::shared_ptr<LazyBytes>> LazyBytes::make(std::uint64_t size, std::vector<std::uint64_t> starts,
                                                   Unpack unpack) {
  void* const memory =
      ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) return fail_errno("cannot make room for a file of {} bytes", size);
  ::madvise(memory, size, MADV_NOHUGEPAGE);  // or a chunk could take many times its size
  std::erase_if(starts, [&](std::uint64_t start) { return start >= size; });
  std::ranges::sort(starts);
  starts.erase(std::ranges::unique(starts).begin(), starts.end());
  return std::shared_ptr<LazyBytes>(
      new LazyBytes({static_cast<std::uint8_t*>(memory), size}, std::move(starts), std::move(unpack)));
}

LazyBytes::LazyBytes(std::span<std::uint8_t> memory, std::vector<std::uint64_t> starts, Unpack unpack)
    : memory_(memory), starts_(std::move(starts)), unpack_(std::move(unpack)), loaded_(starts_.size()) {}

LazyBytes::~LazyBytes() { ::munmap(memory_.data(), memory_.size()); }

ByteView LazyBytes::load(ByteView part) const {
  if (part.empty()) return part;
  const std::uint64_t offset = part.data() - memory_.data();
  const std::size_t after = std::ranges::upper_bound(starts_, offset) - starts_.begin();
  for (std::size_t chunk = after > 0 ? after - 1 : 0; chunk < starts_.size() && starts_[chunk] < offset + part.size();
       ++chunk) {
    std::call_once(loaded_[chunk], [&] { load_chunk(chunk); });
  }
  return part;
}

void LazyBytes::load_chunk(std::size_t chunk) const {
  const std::uint64_t end = chunk + 1 < starts_.size() ? starts_[chunk + 1] : memory_.size();
  const Result<> unpacked = unpack_(starts_[chunk], memory_.subspan(starts_[chunk], end - starts_[chunk]));
  if (unpacked) return;
  const std::scoped_lock lock(error_mutex_);
  if (!error_) log_warning(unpacked.error().message);
  error_ = unpacked.error();
}

Result<> LazyBytes::status() const {
  const std::scoped_lock lock(error_mutex_);
  if (error_) return Failure(*error_);
  return {};
}

}  // namespace cfgprof
