#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/recover/functions/cold_parts.h"
#include "analysis/recover/functions/detours.h"
#include "analysis/recover/functions/uncovered_code.h"

namespace cfgprof {

/// A function in its FunctionTable: the address of its entry.
enum class FunctionId : std::uint64_t {};

/// A symbol from outside a file. It also names the functions that start within it, since without symbols each unwind
/// entry is a function, and assembly such as glibc's clone3 has several.
struct AddedName {
  std::string symbol;
  std::uint64_t size = 0;
};

/// Where a call or a jump out of a function leads.
struct Destination {
  std::string_view import;  // the symbol that the loader binds it to
  std::optional<ElfAddress> address;
};

struct ListedPlace {
  ElfRange piece;         // all of it is in one function
  PieceIndex family = 0;  // the same for all pieces of a function, and perhaps for a few other functions
};

/// The addresses and names of a module's functions. Building it decodes almost no instructions, and copies
/// are cheap.
class FunctionTable {
 public:
  [[nodiscard]] const ElfImage& image() const { return code_->image; }
  /// Only for a table in which some function has a graph.
  [[nodiscard]] const Isa& isa() const { return *code_->isa; }
  /// In address order. This decodes all the code that no table lists, which can take seconds.
  [[nodiscard]] std::vector<FunctionId> functions() const;
  /// Those that are called anything but MODULE+0xADDRESS, in address order.
  [[nodiscard]] std::vector<FunctionId> functions_with_names() const;
  /// The piece that a function begins with.
  [[nodiscard]] const CodePiece& head_of(FunctionId id) const;
  // NOLINTNEXTLINE(readability-convert-member-functions-to-static): callers need not know what an id is
  [[nodiscard]] ElfAddress address_of(FunctionId id) const { return ElfAddress{static_cast<std::uint64_t>(id)}; }
  /// False for a function that is known only by its name: the kernel's, or one from a perf map.
  [[nodiscard]] bool has_graph(FunctionId id) const { return head_of(id).kind != CodePiece::Kind::NameOnly; }
  /// See `Cfg::origin`.
  [[nodiscard]] ElfAddress origin_of(FunctionId id) const {
    return image().named_functions() ? address_of(id) : ElfAddress{};
  }
  /// Its first piece, its cold parts and its detours, by address.
  [[nodiscard]] std::span<const ElfRange> parts_of(FunctionId id) const;
  [[nodiscard]] std::optional<ElfRange> part_holding(FunctionId id, ElfAddress address) const;
  /// Whether BOLT put the address in a warm part, which is out of line like a cold one, but does run.
  [[nodiscard]] bool is_warm(ElfAddress address) const { return code_->warm_parts.contains(address); }
  /// Whether a part that starts here is a detour. See `Detours`.
  [[nodiscard]] bool is_detour(ElfAddress start) const { return site_of_detour(image(), isa(), start).has_value(); }
  /// An address in a cold part gives the part's parent.
  [[nodiscard]] std::optional<FunctionId> function_at(ElfAddress inside) const;
  /// What the file's tables alone say of an address, which is quicker than `function_at`. Absent if they leave it out.
  [[nodiscard]] std::optional<ListedPlace> listed_place_of(ElfAddress inside) const;
  /// Demangled; `foo@plt` for a PLT stub; MODULE+0xADDRESS without a symbol.
  [[nodiscard]] std::string name_of(FunctionId id) const;
  /// The function's symbol, not demangled; empty if it has none.
  [[nodiscard]] std::string_view symbol_of(FunctionId id) const;
  /// For a PLT stub, the symbol that it jumps to, which may be empty. Absent for other functions.
  [[nodiscard]] std::optional<std::string_view> import_of(FunctionId id) const;
  /// Adds symbols from elsewhere, such as a debug file. `name_of` uses them for functions that have none in this file.
  void add_names(std::map<ElfAddress, AddedName> symbols);
  /// Likewise, for functions that have no symbol anywhere.
  void add_guessed_names(std::map<ElfAddress, std::string> names) { guessed_names_.merge(names); }
  /// Whether its name comes from a symbol of its own, in this file or another.
  [[nodiscard]] bool has_symbol(FunctionId id) const;
  /// The function's call sites that have a landing pad, by address.
  [[nodiscard]] std::vector<CallSite> call_sites_of(FunctionId id) const;

  /// Enough bytes to decode the instruction at an address; none if the file does not hold it.
  [[nodiscard]] ByteView code_at(ElfAddress address) const;
  /// The instruction at an address; absent if the file does not hold that address.
  [[nodiscard]] std::optional<DecodedInstruction> decode_at(ElfAddress address) const;
  /// The instructions of a function, as its file has them, with the addresses that several of them build together.
  [[nodiscard]] std::vector<DecodedInstruction> decode_all(std::span<const Instruction> instructions) const;
  /// Whether this is a direct jump or call out of a JIT's function. It counts from where the function ran, which is
  /// not stored, so only traces can tell where it leads.
  [[nodiscard]] bool has_lost_target(const DecodedInstruction& transfer) const;
  /// The destination of a direct jump or call, or of an indirect one through the global offset table (GOT).
  [[nodiscard]] Destination destination_of(const DecodedInstruction& transfer) const;
  [[nodiscard]] Destination destination_of(ElfAddress transfer) const;
  [[nodiscard]] Destination destination_in(ElfAddress slot) const;
  [[nodiscard]] std::optional<std::uint64_t> read_data(ElfAddress address, std::size_t width) const;

 protected:
  FunctionTable(ElfImage image, const Isa& isa);
  /// For an image of named functions.
  explicit FunctionTable(ElfImage image);

 private:
  struct Code {
    ElfImage image;
    const Isa* isa = nullptr;
    Relocations relocations;
    std::optional<ElfRange> got;
    ElfRange warm_parts;
    std::vector<CodePiece> pieces;  // those that the file's tables list
    ColdParts cold_parts;
    UncoveredCode uncovered;
    Detours detours;
    std::vector<UnwindEntry> entries_with_handlers;  // by address
  };
  using AddedNames = std::map<ElfAddress, AddedName>;

  [[nodiscard]] PieceIndex head_of_piece(std::size_t piece) const;
  /// For a jump or call through a register, if the instructions before it say where it leads.
  [[nodiscard]] std::optional<DecodedInstruction> with_known_target(const DecodedInstruction& transfer) const;
  /// If the piece is no function but a detour, the place that jumps to it.
  [[nodiscard]] std::optional<ElfAddress> detour_site_of(ElfRange piece) const;
  [[nodiscard]] const CodePiece* head_at(ElfAddress inside) const;
  [[nodiscard]] const AddedName* added_name_of(FunctionId id) const;

  std::shared_ptr<const Code> code_;
  std::shared_ptr<const AddedNames> added_names_ = std::make_shared<AddedNames>();
  std::map<ElfAddress, std::string> guessed_names_;
};

}  // namespace cfgprof
