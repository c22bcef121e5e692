#include "query/pgo/line_profile.h"

#include <algorithm>

#include "graph/entry_count.h"

namespace cfgprof {
namespace {

/// Whether the compiler split this code off a function, so that entering it is not a call of that function.
bool is_part(const LinkerSymbol* symbol) {
  return symbol != nullptr &&
         (symbol->name.find(".part.") != std::string::npos || symbol->name.find(".cold") != std::string::npos);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
FunctionBody& body_of(const LinePlaces& places, std::uint32_t scope, FunctionBody& outermost) {
  const LinePlaces::Scope& own = places.scopes[scope];
  return own.parent ? body_of(places, *own.parent, outermost).inlined_at(own.call, own.function->linkage_name)
                    : outermost;
}

}  // namespace

bool LineProfile::add(const FunctionProfile& function) {
  const LinePlaces places = place_lines(function, compiler_);
  if (places.lines.empty()) return false;
  const SourceFunction& declared = *places.scopes.front().function;
  const LinkerSymbol* symbol = symbols_.at(function.cfg.address);
  // GCC's DWARF has no mangled names for static functions.
  const bool by_symbol = compiler_ == Compiler::Gcc && symbol != nullptr && symbol->name.starts_with("_Z") &&
                         !declared.linkage_name.starts_with("_Z");
  const std::string name = by_symbol ? without_clone_suffix(symbol->name) : declared.linkage_name;
  aliases_.add(symbol, name);
  FunctionBody& outermost = by_name_and_file_[name][function.source.files[declared.file]];
  if (!is_part(symbol)) outermost.entries += entry_count(function).to_double();

  for (std::uint32_t scope = 0; scope < places.scopes.size(); ++scope) {
    FunctionBody& body = body_of(places, scope, outermost);
    body.total += places.scopes[scope].instructions;
    if (scope != 0) body.entries += places.scopes[scope].entries;
  }
  for (const LinePlaces::Line& line : places.lines) {
    body_of(places, line.scope, outermost).places[line.place].count += line.count;
    has_discriminators_ = has_discriminators_ || line.place.discriminator != 0;
  }
  for (const CallProfile& call : function.calls) {
    const auto instruction = std::ranges::lower_bound(function.cfg.instructions, call.at, {}, &Instruction::address);
    const std::optional<std::uint32_t> index = places.line_of[instruction - function.cfg.instructions.begin()];
    if (!index || (compiler_ == Compiler::Gcc && !call.is_indirect)) continue;
    const LinePlaces::Line& line = places.lines[*index];
    add_targets(call, module_, symbols_, body_of(places, line.scope, outermost).places[line.place]);
  }
  return true;
}

std::vector<std::string> LineProfile::add_to(SampleProfile& profile) const {
  std::vector<std::string> shared_names;
  for (const auto& [name, by_file] : by_name_and_file_) {
    if (by_file.size() > 1) shared_names.push_back(name);
    FunctionBody body =
        std::ranges::max_element(by_file, {}, [](const auto& each) { return each.second.total; })->second;
    aliases_.rename_targets(body);
    profile[name] += body;
  }
  return shared_names;
}

}  // namespace cfgprof
