#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "binary/elf/elf_image.h"

namespace cfgprof {

/// The value of a DT_* entry of a 64-bit file.
std::optional<std::uint64_t> dynamic_value(const ElfImage& image, std::int64_t tag);

/// The bytes of a table whose address and size are given by two DT_* entries. Without `size_tag`, all the bytes up to
/// the end of the segment.
ByteView dynamic_bytes(const ElfImage& image, std::int64_t address_tag, std::optional<std::int64_t> size_tag = {});

/// The libraries that the file asks the loader for, in order.
std::vector<std::string_view> needed_libraries(const ElfImage& image);

}  // namespace cfgprof
