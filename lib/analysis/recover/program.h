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
#include "base/result.h"
#include "binary/elf/elf_image.h"
#include "model/code/cfg.h"
#include "model/profile/profile.h"

namespace cfgprof {

/// Raise this whenever the same file may give different CFGs, so that stored ones are known to be stale.
constexpr int kRecoveryVersion = 1;

/// The functions of one ELF file. Its const methods are thread-safe, and their results do not depend on the order of
/// calls.
class Program {
 public:
  /// Fails if there is no `Isa` for the architecture of the file.
  static Result<Program> open(ElfImage image);

  Program(Program&& other) noexcept;
  Program& operator=(Program&& other) noexcept;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] const ElfImage& image() const;

  /// Adds symbols from elsewhere, such as a debug file. `name_of` uses them for functions that have none in this file.
  void add_names(std::map<ElfAddress, std::string> symbols);

  [[nodiscard]] std::size_t function_count() const;
  [[nodiscard]] ElfAddress address_of(FunctionId id) const;
  /// Demangled; `foo@plt` for a PLT stub; MODULE+0xADDRESS without a symbol.
  [[nodiscard]] std::string name_of(FunctionId id) const;
  /// The function's symbol, not demangled; empty if it has none.
  [[nodiscard]] std::string_view symbol_of(FunctionId id) const;
  /// An address in a cold part gives the part's parent.
  [[nodiscard]] std::optional<FunctionId> function_at(ElfAddress inside) const;
  /// The function's main range and its cold parts, by address.
  [[nodiscard]] std::span<const ElfRange> parts_of(FunctionId id) const;
  /// For a PLT stub, the symbol that it jumps to, which may be empty. Absent for other functions.
  [[nodiscard]] std::optional<std::string_view> import_of(FunctionId id) const;
  /// The destination of the call or jump at that address, as far as static analysis can tell.
  [[nodiscard]] Destination destination_of(ElfAddress transfer) const;
  /// The fixed address, if any, that the instruction at `instruction` reads, writes or computes.
  [[nodiscard]] std::optional<ElfAddress> address_used_by(ElfAddress instruction) const;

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
