#pragma once

#include <tsl/robin_map.h>

#include <memory>
#include <set>

#include "binary/elf/elf_image.h"
#include "binary/elf/go_table.h"
#include "binary/isa/isa.h"
#include "binary/unwind/frame_rule.h"

struct Elf;
struct Dwarf_CFI_s;

namespace cfgprof {

/// One file's rules for unwinding. Each is looked up in .eh_frame when it is first needed, and then cached, so time and
/// memory follow the samples and not the size of the file. It is not thread-safe.
class FrameRules {
 public:
  /// Fails if there is no `Isa` for the architecture of the file.
  static Result<std::unique_ptr<FrameRules>> open(ElfImage image);

  /// Null if no rule for that instruction is known. Valid until `forget_rules`.
  const FrameRule* rule_at(FileOffset code);
  /// What Go's own table says of that instruction, if it is Go's.
  [[nodiscard]] std::optional<GoFrame> go_frame_at(FileOffset code);
  /// For code that has no rule: whether it is the entry of its file, or the start of a goroutine or of a thread of Go.
  [[nodiscard]] bool starts_thread(FileOffset code);
  /// Whether the bytes before an instruction are a call.
  [[nodiscard]] bool follows_call(FileOffset code) const;

  /// Whether a lookup has met a broken table.
  [[nodiscard]] bool is_damaged() const { return is_damaged_; }
  [[nodiscard]] std::size_t cached_rules() const { return by_offset_.size(); }

  /// Of rules that were not cached, since `release_pages`. Each can map several hundred kilobytes of the file.
  [[nodiscard]] std::size_t lookups() const { return lookups_; }

  void forget_rules();
  /// Unmaps the pages of the file that lookups have read. They stay in the page cache.
  void release_pages();

 private:
  struct Close {
    void operator()(Elf* elf) const;
    void operator()(Dwarf_CFI_s* table) const;
  };

  FrameRules(ElfImage image, const Isa& isa);
  std::optional<FrameRule> look_up(ElfAddress address);
  std::optional<FrameRule> rule_without_table(ElfAddress address);

  ElfImage image_;
  const Isa& isa_;
  std::optional<GoTable> go_table_;
  std::unique_ptr<Elf, Close> elf_;
  std::unique_ptr<Dwarf_CFI_s, Close> table_;
  std::set<FrameRule> rules_;  // few are distinct
  tsl::robin_map<FileOffset, const FrameRule*> by_offset_;
  std::size_t lookups_ = 0;
  bool is_damaged_ = false;
};

}  // namespace cfgprof
