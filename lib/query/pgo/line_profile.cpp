#include "query/pgo/line_profile.h"

#include <algorithm>

#include "graph/entry_count.h"
#include "query/pgo/gcc_names.h"

namespace cfgprof {
namespace {

std::string name_for_gcc(const SourceFunction& function, const LinkerSymbol* symbol) {
  // GCC's DWARF has no mangled names for static functions.
  const bool by_symbol =
      symbol != nullptr && symbol->name.starts_with("_Z") && !function.linkage_name.starts_with("_Z");
  return by_symbol ? without_clone_suffix(symbol->name) : compiled_variant(function.linkage_name);
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
FunctionBody& body_of(const LinePlaces& places, std::uint32_t scope, FunctionBody& outermost) {
  const LinePlaces::Scope& own = places.scopes[scope];
  return own.parent ? body_of(places, *own.parent, outermost).inlined_at(own.call, own.function->linkage_name)
                    : outermost;
}

}  // namespace

bool LineProfile::add(const FunctionProfile& function) {
  const LinePlaces places = place_lines(function, dialect_);
  if (places.lines.empty()) return false;
  const SourceFunction& declared = *places.scopes.front().function;
  const LinkerSymbol* symbol = symbols_.at(function.cfg.address);
  const std::string name = dialect_ == LineDialect::Clang ? declared.linkage_name : name_for_gcc(declared, symbol);
  aliases_.add(symbol, name);
  FunctionBody body = body_from(function, places);
  if (symbol == nullptr || !is_part_of_function(symbol->name)) body.entries = entry_count(function).to_double();
  by_name_and_path_[name][function.source.files[declared.file]] += body;
  add_twins(function, name, std::move(body));
  return true;
}

FunctionBody LineProfile::body_from(const FunctionProfile& function, const LinePlaces& places) {
  FunctionBody outermost;
  for (std::uint32_t index = 0; index < places.scopes.size(); ++index) {
    const LinePlaces::Scope& scope = places.scopes[index];
    const std::string& path = function.source.files[scope.function->file];
    FunctionBody& body = body_of(places, index, outermost);
    body.file = path.substr(path.rfind('/') + 1);
    body.total += scope.instructions;
    if (scope.parent) body.entries += scope.entries;
  }
  for (const LinePlaces::Line& line : places.lines) {
    body_of(places, line.scope, outermost).places[line.place].count += line.count;
    has_discriminators_ = has_discriminators_ || line.place.discriminator != 0;
  }
  for (const CallProfile& call : function.calls) {
    const auto instruction = std::ranges::lower_bound(function.cfg.instructions, call.at, {}, &Instruction::address);
    const std::optional<std::uint32_t> index = places.line_of[instruction - function.cfg.instructions.begin()];
    if (!index || (dialect_ != LineDialect::Clang && !call.is_indirect)) continue;
    const LinePlaces::Line& line = places.lines[*index];
    add_targets(call, module_, symbols_, body_of(places, line.scope, outermost).places[line.place]);
  }
  return outermost;
}

void LineProfile::add_twins(const FunctionProfile& function, const std::string& name, FunctionBody body) {
  const auto folded = folded_.find(function.cfg.address);
  if (folded == folded_.end()) return;
  body.file.clear();  // symbols do not say where a function is declared
  const std::set<std::string> twins = twins_of(folded_, function.cfg, name);
  body *= share_of_each_twin(twins.size());
  for (const std::string& twin : twins) twins_[twin] += body;
  // Static functions of one name were folded, so the profile must not be tied to the file of one of them.
  if (std::ranges::count(folded->second, name) > 1) twins_.try_emplace(name);
}

std::vector<std::string> LineProfile::add_to(SampleProfile& profile, bool tells_files_apart) const {
  std::vector<std::string> shared_names;
  const auto add_as = [&](const std::string& name, FunctionBody body) {
    aliases_.rename_targets(body);
    profile[name] += body;
  };
  for (const auto& [name, by_path] : by_name_and_path_) {
    std::map<std::string, const FunctionBody*> hottest;
    for (const auto& [path, body] : by_path) {
      const bool by_file = tells_files_apart && by_path.size() > 1;
      const FunctionBody*& kept = hottest[by_file ? namesake_in_file(name, body.file) : name];
      if (kept == nullptr || body.total > kept->total) kept = &body;
    }
    if (hottest.size() < by_path.size()) shared_names.push_back(name);
    for (const auto& [key, body] : hottest) add_as(key, *body);
  }
  for (const auto& [name, body] : twins_) {
    // Where a name has functions of its own in several files, it is not known which of them was folded.
    const auto own = by_name_and_path_.find(name);
    if (own == by_name_and_path_.end() || own->second.size() == 1) add_as(name, body);
  }
  return shared_names;
}

}  // namespace cfgprof
