#include "analysis/recover/ifunc.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "binary/elf/symbols.h"

namespace cfgprof {
namespace {

std::vector<FunctionId> functions_returned_by(const Program& program, FunctionId resolver) {
  const Result<Cfg> cfg = program.recover(resolver);
  if (!cfg) return {};
  std::set<FunctionId> targets;
  const std::vector<DecodedInstruction> code = program.decode_all(cfg->instructions);
  for (const Block& block : cfg->blocks) {
    std::vector<FunctionId> in_block;
    for (const DecodedInstruction& instruction :
         std::span(code).subspan(block.first_instruction, block.instruction_count)) {
      // An address that is taken just before a call is an argument, as for pthread_once.
      if (instruction.is_call()) in_block.clear();
      const std::optional<ElfAddress> taken = instruction.fixed_address();
      const std::optional<FunctionId> function = taken ? program.function_at(*taken) : std::nullopt;
      if (function && program.address_of(*function) == taken) in_block.push_back(*function);
    }
    targets.insert(in_block.begin(), in_block.end());
  }
  return {targets.begin(), targets.end()};
}

/// The function into which this one runs on, as glibc's `strcasecmp` does into `strcasecmp_l` once it has the locale.
std::optional<FunctionId> continuation_of(const Program& program, FunctionId function) {
  const ElfRange range = program.parts_of(function).front();
  for (ElfAddress address = range.start; address < range.end;) {
    const std::optional<DecodedInstruction> decoded = program.decode_at(address);
    if (!decoded || !decoded->falls_through() || decoded->is_call()) return std::nullopt;
    address = decoded->end();
  }
  for (std::optional<DecodedInstruction> next = program.decode_at(range.end); next;
       next = program.decode_at(next->end())) {
    if (const std::optional<FunctionId> other = program.function_at(next->address())) return other;
    if (!next->is_padding()) break;
  }
  return std::nullopt;
}

/// Puts the best known name first: `stpcpy` before `__stpcpy`, `strchr` before its weak alias `index`, and `memcpy`
/// before `memmove`, which has the same implementations.
auto ifunc_name_rank(const CodeSymbol& symbol) {
  return std::tuple(symbol.name.find_first_not_of('_'), symbol.is_weak, symbol.name.size(), symbol.name);
}

}  // namespace

std::vector<FunctionId> ifunc_targets(const Program& program, FunctionId resolver) {
  const std::vector<CodeSymbol> ifuncs = read_ifunc_symbols(program.image());
  if (std::ranges::find(ifuncs, program.address_of(resolver), &CodeSymbol::address) == ifuncs.end()) return {};
  std::vector<FunctionId> targets = functions_returned_by(program, resolver);
  for (FunctionId& target : targets) target = continuation_of(program, target).value_or(target);
  return targets;
}

std::map<ElfAddress, std::string> ifunc_target_names(const Program& program) {
  std::vector<CodeSymbol> ifuncs = read_ifunc_symbols(program.image());
  std::ranges::sort(ifuncs, {}, ifunc_name_rank);
  std::map<ElfAddress, std::string> names;
  std::set<FunctionId> resolvers;
  for (const CodeSymbol& ifunc : ifuncs) {
    const std::optional<FunctionId> resolver = program.function_at(ifunc.address);
    if (!resolver || ifunc.name.empty() || !resolvers.insert(*resolver).second) continue;
    for (const FunctionId target : functions_returned_by(program, *resolver)) {
      names.try_emplace(program.address_of(target), ifunc.name);
    }
  }
  return names;
}

}  // namespace cfgprof
