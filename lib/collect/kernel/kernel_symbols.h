#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes/bytes.h"
#include "base/files/file.h"
#include "model/code/address.h"

namespace cfgprof {

/// The functions that a kallsyms file lists. There are up to 200,000 and few are ever sampled, so their names are kept
/// compressed.
class KernelSymbols {
 public:
  /// Reads the file from its start. Lines that make no sense are skipped, and so are the zero addresses that a user
  /// without the privilege sees. The table may therefore be empty.
  static KernelSymbols read(const FileDescriptor& file);

  [[nodiscard]] bool empty() const { return entries_.empty(); }
  /// Of `_text` or `_stext`, by which perf says where the kernel was loaded.
  [[nodiscard]] std::optional<RuntimeAddress> address_of(std::string_view text_symbol) const;
  /// Whether an address is in the kernel proper, and not in a module or a BPF program, which come and go.
  [[nodiscard]] bool is_built_in(RuntimeAddress address) const { return built_in_.contains(address); }

  /// The file gives no sizes, so a function is taken to end where the next symbol starts.
  [[nodiscard]] std::optional<RuntimeAddress> start_of_function_at(RuntimeAddress address) const;
  [[nodiscard]] std::string name_at(RuntimeAddress start) const;

 private:
  struct [[gnu::packed]] Entry {
    RuntimeAddress start;
    std::uint32_t number;  // of its name, or kNoFunction
  };

  void add_line(std::string_view line);
  void finish_block();

  std::deque<Entry> entries_;  // by address
  std::vector<Bytes> name_blocks_;
  std::string open_block_;
  std::uint32_t name_count_ = 0;
  AddressRange<RuntimeAddress> built_in_;
  std::optional<RuntimeAddress> text_;
};

}  // namespace cfgprof
