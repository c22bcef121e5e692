#include "binary/elf/xz.h"

#include <lzma.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <new>

namespace cfgprof {
namespace {

struct FreeXzIndex {
  void operator()(lzma_index* index) const { lzma_index_end(index, nullptr); }
};
using XzIndex = std::unique_ptr<lzma_index, FreeXzIndex>;

/// A lack of memory must not pass for damage: the same file would then read differently in different processes.
bool xz_succeeded(lzma_ret outcome) {
  if (outcome == LZMA_MEM_ERROR) throw std::bad_alloc();
  return outcome == LZMA_OK;
}

/// The list of blocks at the end of a stream; null if it is damaged.
XzIndex read_xz_index(ByteView stream) {
  if (stream.size() < std::size_t{2} * LZMA_STREAM_HEADER_SIZE) return nullptr;
  const ByteView body = stream.first(stream.size() - LZMA_STREAM_HEADER_SIZE);
  lzma_stream_flags footer{};
  if (lzma_stream_footer_decode(&footer, stream.last(LZMA_STREAM_HEADER_SIZE).data()) != LZMA_OK) return nullptr;
  if (footer.backward_size > body.size()) return nullptr;
  lzma_index* decoded = nullptr;
  std::uint64_t max_memory = std::uint64_t{1} << 20;
  std::size_t position = body.size() - footer.backward_size;
  if (!xz_succeeded(lzma_index_buffer_decode(&decoded, &max_memory, nullptr, body.data(), &position, body.size()))) {
    return nullptr;
  }
  XzIndex index(decoded);
  if (lzma_index_stream_flags(decoded, &footer) != LZMA_OK || lzma_index_file_size(decoded) != stream.size()) {
    return nullptr;
  }
  return index;
}

/// The filters of one block, whose options liblzma allocates.
struct XzFilters {
  std::array<lzma_filter, LZMA_FILTERS_MAX + 1> list{};

  ~XzFilters() {
    for (const lzma_filter& filter : list) std::free(filter.options);
  }
};

bool decompress_xz_block(ByteView packed, lzma_check check, std::span<std::uint8_t> plain) {
  XzFilters filters;
  lzma_block block{.header_size = lzma_block_header_size_decode(packed.front()), .check = check};
  block.filters = filters.list.data();
  if (block.header_size > packed.size()) return false;
  if (!xz_succeeded(lzma_block_header_decode(&block, nullptr, packed.data()))) return false;
  // This is why the blocks are decoded one by one. xz asks for a dictionary of 8 MiB however small its input is, which
  // is more than the confined analyser's whole heap. No match reaches back further than the block is long.
  for (const lzma_filter& filter : filters.list) {
    if (filter.id != LZMA_FILTER_LZMA2) continue;
    std::uint32_t& size = static_cast<lzma_options_lzma*>(filter.options)->dict_size;
    size = static_cast<std::uint32_t>(std::min<std::size_t>(size, plain.size() + LZMA_DICT_SIZE_MIN));
  }
  std::size_t read = block.header_size;
  std::size_t written = 0;
  return xz_succeeded(lzma_block_buffer_decode(&block, nullptr, packed.data(), &read, packed.size(), plain.data(),
                                               &written, plain.size())) &&
         written == plain.size();
}

}  // namespace

std::optional<Bytes> decompress_xz(ByteView stream, std::size_t limit) {
  const XzIndex index = read_xz_index(stream);
  if (!index || lzma_index_uncompressed_size(index.get()) > limit) return std::nullopt;
  Bytes plain(lzma_index_uncompressed_size(index.get()));
  lzma_index_iter at{};
  lzma_index_iter_init(&at, index.get());
  while (lzma_index_iter_next(&at, LZMA_INDEX_ITER_NONEMPTY_BLOCK) == 0) {
    if (!decompress_xz_block(stream.subspan(at.block.compressed_file_offset, at.block.total_size),
                             at.stream.flags->check,
                             std::span(plain).subspan(at.block.uncompressed_file_offset, at.block.uncompressed_size))) {
      return std::nullopt;
    }
  }
  return plain;
}

}  // namespace cfgprof
