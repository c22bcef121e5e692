#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/files/file.h"
#include "model/code/address.h"

// Compares a process's memory with a file, byte by byte and without parsing either. `memory` is /proc/PID/mem.
//
// A page is a copy only if all of it equals the file, apart from filler at its ends. So neither a patched page counts,
// nor one in which a JIT has put a few of the file's instructions among its own.

namespace cfgprof {

/// A part of a process's memory that holds a file's bytes.
struct CopiedRange {
  AddressRange<RuntimeAddress> range;
  FileOffset offset{};  // of its start

  friend bool operator==(const CopiedRange&, const CopiedRange&) = default;
};

/// One page of executable memory, to be looked for in files.
class CodePage {
 public:
  static constexpr std::uint64_t kBytes = 4096;
  static RuntimeAddress start_of(RuntimeAddress address) { return RuntimeAddress{raw(address) & ~(kBytes - 1)}; }

  /// The page that holds the address. Absent if it cannot be read, or is too uniform to tell one file from another.
  static std::optional<CodePage> read(const FileDescriptor& memory, RuntimeAddress address);

  /// The copied part of this page, if `address` is where `offset` of the file would be.
  [[nodiscard]] std::optional<CopiedRange> match(const FileDescriptor& file, RuntimeAddress address,
                                                 FileOffset offset) const;

  enum class Alignment : std::uint8_t { Any, AsInFile };
  /// Looks for it in a part of a file. Subtracts the bytes that it reads from `allowance`, and stops if none are left.
  [[nodiscard]] std::optional<CopiedRange> search(const FileDescriptor& file, FileRange part, Alignment alignment,
                                                  std::int64_t& allowance) const;

 private:
  CodePage(RuntimeAddress start, Bytes bytes, std::size_t needle)
      : start_(start), bytes_(std::move(bytes)), needle_(needle) {}

  RuntimeAddress start_;
  Bytes bytes_;
  std::size_t needle_;  // where the bytes begin that a search looks for first
};

/// All that was copied together with `found`, within one mapping, in address order. Subtracts the bytes that it
/// compares from `allowance`. Once none are left, it gives only what lies near `found`.
std::vector<CopiedRange> whole_copy(const FileDescriptor& memory, AddressRange<RuntimeAddress> mapping,
                                    const FileDescriptor& file, const CopiedRange& found, std::int64_t& allowance);

}  // namespace cfgprof
