#include "query/names/callee_names.h"

#include <algorithm>

#include "analysis/recover/ifunc.h"
#include "binary/elf/demangle.h"
#include "binary/elf/symbols.h"
#include "query/catalogue/build_code.h"
#include "query/catalogue/function_time.h"

namespace cfgprof {
namespace {

FunctionName callee_at(const Catalogue& catalogue, const StoredBuild& build, const Program& program, ElfAddress address,
                       std::string_view symbol) {
  FunctionName callee = name_at(build.summary.module, program, address);
  const std::optional<FunctionId> function = program.function_at(address);
  const std::vector<FunctionId> targets = function ? ifunc_targets(program, *function) : std::vector<FunctionId>{};
  if (targets.empty()) return callee;
  callee.name = demangle(symbol);
  TimeByFunction times = time_of_functions(catalogue, build, program, targets).value_or(TimeByFunction{});
  const FunctionId hottest = std::ranges::max(targets, {}, [&](FunctionId target) { return times[target].samples; });
  if (times[hottest].samples > 0) callee.address = program.address_of(hottest);
  return callee;
}

}  // namespace

Exports exports_of(const ElfImage& image) {
  Exports exports;
  for (const CodeSymbol& symbol : read_code_symbols(image)) {
    if (symbol.source_file == 0) exports.try_emplace(symbol.name, symbol.address);
  }
  return exports;
}

FunctionName name_at(const Module& module, const Program& program, ElfAddress address) {
  const std::optional<FunctionId> function = program.function_at(address);
  if (!function && program.image().named_functions()) return {module, std::string(placeholder_name(module)), {}};
  if (!function) return {module, fmt::format("{}+{:#x}", module.name(), raw(address)), address};
  return {module, program.name_of(*function), program.address_of(*function)};
}

bool has_symbol_at(const Program& program, std::optional<ElfAddress> address) {
  const std::optional<FunctionId> function = address ? program.function_at(*address) : std::nullopt;
  return function && program.has_symbol(*function);
}

CalleeNames::CalleeNames(const Catalogue& catalogue)
    : catalogue_(&catalogue), builds_(catalogue.builds().begin(), catalogue.builds().end()) {
  if (catalogue.query().binary) {
    builds_ = catalogue.database()->builds(catalogue.query().selection).value_or(std::vector<StoredBuild>());
  }
  // Skip unselected provisional builds: the file given with --binary would be mistaken for their code.
  std::erase_if(builds_, [&](const StoredBuild& build) {
    const auto is_same = [&](const StoredBuild& other) { return other.summary.module == build.summary.module; };
    return build.summary.module.kind == ModuleKind::File && build.summary.module.is_provisional() &&
           std::ranges::none_of(catalogue.builds(), is_same);
  });
  std::ranges::stable_sort(builds_, std::greater(), [](const StoredBuild& build) { return build.summary.samples; });
}

CalleeNames::Opened& CalleeNames::open(const Module& module) {
  const auto [entry, is_new] = opened_.try_emplace(module.identity);
  if (!is_new) return entry->second;
  for (const StoredBuild& build : builds_) {
    if (build.summary.module.identity != module.identity) continue;
    if (Result<Program> program = open_named_program(*catalogue_, build)) entry->second.program = std::move(*program);
  }
  return entry->second;
}

FunctionName CalleeNames::at(const Module& module, FileOffset offset) {
  if (const std::optional<Program>& program = open(module).program) {
    if (const auto address = to_elf_address(program->image().segments(), offset)) {
      return name_at(module, *program, *address);
    }
  }
  return {module, std::string(placeholder_name(module)), std::nullopt};
}

bool CalleeNames::has_symbol(const FunctionName& function) {
  const std::optional<Program>& program = open(function.module).program;
  return program && has_symbol_at(*program, function.address);
}

bool CalleeNames::is_within_function(const Module& module, FileOffset offset) {
  const std::optional<Program>& program = open(module).program;
  const auto address = program ? to_elf_address(program->image().segments(), offset) : std::nullopt;
  return address && at(module, offset).address != address;
}

std::optional<FunctionName> CalleeNames::exported(std::span<const std::string_view> libraries,
                                                  std::string_view symbol) {
  for (const std::string_view library : libraries) {
    const auto build = std::ranges::find_if(builds_, [&](const StoredBuild& each) {
      return each.summary.seen && matches_file_name(each.summary.module.name(), library);
    });
    if (build == builds_.end()) continue;
    Opened& opened = open(build->summary.module);
    if (!opened.program) continue;
    if (!opened.exports) opened.exports = exports_of(opened.program->image());
    const auto found = opened.exports->find(symbol);
    if (found == opened.exports->end()) continue;
    const auto [known, is_new] = opened.exported.try_emplace(std::string(symbol));
    if (is_new) known->second = callee_at(*catalogue_, *build, *opened.program, found->second, symbol);
    return known->second;
  }
  return std::nullopt;
}

}  // namespace cfgprof
