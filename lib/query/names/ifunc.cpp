#include "query/names/ifunc.h"

#include <elf.h>

#include <set>

#include "base/bytes/byte_reader.h"

namespace cfgprof {
namespace {

bool is_ifunc(const ElfImage& image, ElfAddress address) {
  for (const Section& section : image.sections()) {
    if (section.type != SHT_DYNSYM && section.type != SHT_SYMTAB) continue;
    for (ByteReader reader(section.bytes); reader.remaining() >= sizeof(Elf64_Sym);) {
      const auto symbol = reader.read<Elf64_Sym>("symbol");
      if (symbol.st_value == raw(address) && ELF64_ST_TYPE(symbol.st_info) == STT_GNU_IFUNC) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<FunctionId> ifunc_targets(const Program& program, FunctionId resolver) {
  if (!is_ifunc(program.image(), program.address_of(resolver))) return {};
  const Result<Cfg> cfg = program.recover(resolver);
  if (!cfg) return {};
  std::set<FunctionId> targets;
  for (const Instruction& instruction : cfg->instructions) {
    const std::optional<ElfAddress> taken = program.address_used_by(instruction.address);
    const std::optional<FunctionId> function = taken ? program.function_at(*taken) : std::nullopt;
    if (function && program.address_of(*function) == taken) targets.insert(*function);
  }
  return {targets.begin(), targets.end()};
}

}  // namespace cfgprof
