#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "analysis/recover/destination.h"
#include "analysis/recover/function_id.h"
#include "analysis/recover/observed_jump.h"
#include "base/result.h"
#include "binary/elf/elf_image.h"
#include "model/code/cfg.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Grows whenever the same file may give different CFGs, so that stored ones are known to be stale.
constexpr int kRecoveryVersion = 1;

/// The functions of one ELF file. Its const methods are thread-safe, and their results do not depend on the order of
/// calls.
class Program {
 public:
  /// Refuses architectures other than x86-64.
  static Result<Program> open(ElfImage image);

  Program(Program&& other) noexcept;
  Program& operator=(Program&& other) noexcept;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] const ElfImage& image() const;

  /// For `name_of` to give to the functions that have no symbol in the file.
  void add_names(std::map<ElfAddress, std::string> symbols);

  [[nodiscard]] std::size_t function_count() const;
  [[nodiscard]] ElfAddress address_of(FunctionId id) const;
  /// Demangled; `foo@plt` for a PLT stub; MODULE+0xADDRESS without a symbol.
  [[nodiscard]] std::string name_of(FunctionId id) const;
  /// As the file spells it; empty if it has none.
  [[nodiscard]] std::string_view symbol_of(FunctionId id) const;
  /// An address in a cold part gives the part's parent.
  [[nodiscard]] std::optional<FunctionId> function_at(ElfAddress inside) const;
  /// Its own code and its cold parts, by address.
  [[nodiscard]] std::span<const ElfRange> parts_of(FunctionId id) const;
  /// For a PLT stub only: the symbol that it leads to, which may be empty.
  [[nodiscard]] std::optional<std::string_view> import_of(FunctionId id) const;
  /// Of the call or jump at that address, as far as the code tells.
  [[nodiscard]] Destination destination_of(ElfAddress transfer) const;

  /// Each of `observed` that starts at one of the function's indirect jumps becomes an edge, if it is not one already.
  [[nodiscard]] Result<Cfg> recover(FunctionId id, std::span<const ObservedJump> observed = {}) const;
  /// Fills `disassembly` and `edge_targets`.
  void describe(FunctionProfile& profile) const;

 private:
  struct State;
  explicit Program(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
