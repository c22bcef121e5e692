#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/recover/code_piece.h"
#include "analysis/recover/destination.h"
#include "analysis/recover/function_id.h"

namespace cfgprof {

/// The addresses and names of a file's functions. Building it decodes almost no instructions.
class FunctionTable {
 public:
  FunctionTable(ElfImage image, const Isa& isa);

  [[nodiscard]] const ElfImage& image() const { return image_; }
  [[nodiscard]] const Isa& isa() const { return isa_; }
  [[nodiscard]] std::size_t size() const { return heads_.size(); }
  /// The piece that a function begins with.
  [[nodiscard]] const CodePiece& head_of(FunctionId id) const { return pieces_[heads_[index_of(id)]]; }
  [[nodiscard]] ElfAddress address_of(FunctionId id) const { return head_of(id).range.start; }
  /// That piece and its cold parts, by address.
  [[nodiscard]] std::span<const ElfRange> parts_of(FunctionId id) const;
  [[nodiscard]] std::optional<ElfRange> part_holding(FunctionId id, ElfAddress address) const;
  [[nodiscard]] std::optional<FunctionId> function_at(ElfAddress inside) const;
  [[nodiscard]] std::string name_of(FunctionId id) const;
  void add_names(std::map<ElfAddress, std::string> symbols) { added_names_.merge(symbols); }
  /// The function's call sites that have a landing pad, by address.
  [[nodiscard]] std::vector<CallSite> call_sites_of(FunctionId id) const;

  /// The instruction at an address; absent if the file does not hold that address.
  [[nodiscard]] std::optional<DecodedInstruction> decode_at(ElfAddress address) const;
  /// The destination of a direct jump or call, or of an indirect one through the global offset table (GOT).
  [[nodiscard]] Destination destination_of(const DecodedInstruction& transfer) const;
  [[nodiscard]] Destination destination_in(ElfAddress slot) const;
  [[nodiscard]] std::optional<std::uint64_t> read_data(ElfAddress address, std::size_t width) const;

 private:
  void group_pieces(std::span<const std::uint32_t> parents);

  ElfImage image_;
  const Isa& isa_;
  Relocations relocations_;
  std::optional<ElfRange> got_;
  std::vector<CodePiece> pieces_;
  std::vector<FunctionId> owners_;         // for each piece
  std::vector<std::uint32_t> heads_;       // for each function, the index of its first piece
  std::vector<std::uint32_t> first_part_;  // for each function, its first index in parts_; then the end
  std::vector<ElfRange> parts_;
  std::vector<UnwindEntry> entries_with_handlers_;  // by address
  std::map<ElfAddress, std::string> added_names_;
};

}  // namespace cfgprof
