#include "query/names/inlined_copies.h"

#include <elf.h>

#include <algorithm>
#include <set>

#include "base/bytes/byte_reader.h"
#include "binary/debug/debug_info.h"
#include "binary/debug/debug_search.h"
#include "binary/elf/demangle.h"
#include "binary/elf/symbols.h"
#include "query/names/name_match.h"
#include "query/summary/ranking.h"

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

std::map<ElfAddress, std::string> names_in(const ElfImage& image) {
  std::map<ElfAddress, std::string> names;
  for (const CodeSymbol& symbol : read_code_symbols(image)) {
    if (symbol.name.empty()) continue;
    // Of several, the shortest is the one that the source has: glibc adds aliases such as __GI_NAME.
    std::string& name = names[symbol.address];
    if (name.empty() || symbol.name.size() < name.size()) name = symbol.name;
  }
  return names;
}

bool is_meant(const SourceFunction& function, std::string_view typed) {
  return function.linkage_name == typed || match_name(function.name, typed) <= NameMatch::Shortened ||
         match_name(demangle(function.linkage_name), typed) <= NameMatch::Shortened;
}

}  // namespace

Result<Program> named_program(const Catalogue& catalogue, const StoredBuild& build) {
  ASSIGN_OR_RETURN(Program program, catalogue.program(build));
  if (program.image().section_named(".symtab") != nullptr) return program;
  for (const std::string& path : find_symbol_files(program.image(), build.paths, catalogue.query().debug)) {
    if (const Result<ElfImage> image = ElfImage::open(path, ElfUse::SectionsOnly)) program.add_names(names_in(*image));
  }
  return program;
}

std::vector<FunctionId> choices_of(const Program& program, FunctionId resolver) {
  if (!is_ifunc(program.image(), program.address_of(resolver))) return {};
  const Result<Cfg> cfg = program.recover(resolver);
  if (!cfg) return {};
  std::set<FunctionId> choices;
  for (const Instruction& instruction : cfg->instructions) {
    const std::optional<ElfAddress> taken = program.address_used_by(instruction.address);
    const std::optional<FunctionId> function = taken ? program.function_at(*taken) : std::nullopt;
    if (function && program.address_of(*function) == taken) choices.insert(*function);
  }
  return {choices.begin(), choices.end()};
}

std::vector<InlinedCopy> find_inlined(const Catalogue& catalogue, const StoredBuild& build, const Program& program,
                                      std::string_view name) {
  DebugSearch search = catalogue.query().debug;
  search.may_download = false;  // a slip of the finger should not wait for that
  Result<DebugFile> file = find_debug_file(program.image(), build.paths, search);
  if (!file) return {};
  const SamplesByAddress samples =
      samples_by_address(catalogue.evidence(build, EvidenceDetail::SamplesOnly).value_or(Evidence{}), program);
  std::vector<Instruction> sampled;
  sampled.reserve(samples.size());
  for (const auto& [address, count] : samples) sampled.push_back({.address = address, .length = 1});
  const SourceMap source = DebugInfo(std::move(*file)).map(sampled);

  std::vector<bool> meant(source.functions.size());
  for (std::size_t i = 0; i < meant.size(); ++i) meant[i] = is_meant(source.functions[i], name);
  std::map<FunctionId, std::uint64_t> by_host;
  for (std::size_t i = 0; i < sampled.size(); ++i) {
    const SourcePosition* at = source.innermost(i);
    while (at != nullptr && !meant[at->function]) at = source.caller_of(*at);
    const std::optional<FunctionId> host = program.function_at(sampled[i].address);
    if (at != nullptr && at->inlined_at && host) by_host[*host] += samples.at(sampled[i].address);
  }
  std::vector<InlinedCopy> copies;
  copies.reserve(by_host.size());
  for (const auto& [host, count] : by_host) copies.push_back({host, count});
  std::ranges::stable_sort(copies, std::greater(), &InlinedCopy::samples);
  return copies;
}

}  // namespace cfgprof
