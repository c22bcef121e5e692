#include "output/formats/bolt_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "graph/entry_count.h"

namespace cfgprof {
namespace {

/// BOLT reads signed numbers, and adds them up.
constexpr Frequency kMaxCount{std::uint64_t{1} << 56};

/// BOLT ignores a function's whole profile if one record starts at a nop. Null if the block is only padding.
const Instruction* last_real_instruction(const Cfg& cfg, BlockId block) {
  for (const Instruction& instruction : cfg.instructions_of(block) | std::views::reverse) {
    if (instruction.kind != InstructionKind::Nop) return &instruction;
  }
  return nullptr;
}

}  // namespace

bool BoltProfile::add(const FunctionProfile& function) {
  if (symbols_.at(function.cfg.address) == nullptr) return false;
  entries_[function.cfg.address].own = entry_count(function);
  for (std::size_t edge = 0; edge < function.edges.size(); ++edge) add_edge(function, edge);
  for (const CallProfile& call : function.calls) add_call(call);
  return true;
}

void BoltProfile::add_edge(const FunctionProfile& function, std::size_t index) {
  const Cfg& cfg = function.cfg;
  const Edge& edge = cfg.edges[index];
  const EdgeProfile& profile = function.edges[index];
  if (!edge.to) return;
  const Block* to = &cfg.block(*edge.to);
  if (edge.kind == EdgeKind::Exception) {
    add_record(std::nullopt, to->range.start, profile.count);
    return;
  }
  const Instruction* from = last_real_instruction(cfg, edge.from);
  if (from == nullptr) return;
  // An edge into padding is recorded as going to the block after it; BOLT infers the padding's count itself.
  if (edge.kind == EdgeKind::Fallthrough && last_real_instruction(cfg, *edge.to) == nullptr) {
    const std::span<const Edge> onward = cfg.edges_from(*edge.to);
    if (const auto next = onward.empty() ? std::nullopt : onward.front().to) to = &cfg.block(*next);
  }
  add_record(from->address, to->range.start, profile.count, profile.misprediction_rate.value_or(0));
}

void BoltProfile::add_call(const CallProfile& call) {
  Frequency elsewhere = call.count;
  for (const CallTarget& target : call.targets) {
    const std::optional<ElfAddress> address = target.function.address;
    if (!address || target.function.module.identity != module_.identity) continue;
    entries_[*address].from_callers += target.count;
    elsewhere = elsewhere - target.count;
    add_record(call.at, address, target.count);
  }
  add_record(call.at, std::nullopt, elsewhere);
}

void BoltProfile::add_record(std::optional<ElfAddress> from, std::optional<ElfAddress> to, Frequency count,
                             double misprediction_rate) {
  if (count == Frequency()) return;
  count = std::min(count, kMaxCount);
  add_location(from);
  add_location(to);
  fmt::format_to(std::back_inserter(text_), "{} {}\n",
                 Frequency::from_double(count.to_double() * misprediction_rate).value(), count.value());
}

void BoltProfile::add_location(std::optional<ElfAddress> address) {
  const LinkerSymbol* symbol = address ? symbols_.at(*address) : nullptr;
  if (!address || symbol == nullptr) {
    text_ += "0 [unknown] 0 ";
    return;
  }
  text_ += "1 ";
  for (const char letter : printable(symbol->name)) {
    if (letter == ' ' || letter == '\\') text_ += '\\';
    text_ += letter;
  }
  if (symbol->local_number != 0) fmt::format_to(std::back_inserter(text_), "/{}", symbol->local_number);
  fmt::format_to(std::back_inserter(text_), " {:x} ", *address - symbol->range.start);
}

std::string BoltProfile::finish() && {
  // BOLT counts a function's runs by the records that lead to it, but other modules call it too.
  for (const auto& [address, entries] : entries_) add_record(std::nullopt, address, entries.own - entries.from_callers);
  return std::move(text_);
}

}  // namespace cfgprof
