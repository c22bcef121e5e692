#include "query/pgo/probe_profile.h"

#include <algorithm>

#include "query/pgo/lost_probes.h"

namespace cfgprof {
namespace {

/// The checksum of a function with no jump and no call, which a profile cannot improve.
constexpr std::uint64_t kChecksumOfOneBlock = 0xffffffff;

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
FunctionBody& ProbeProfile::body_of(std::uint32_t scope, double count) {
  const ProbeTable::Scope& own = table_.scopes[scope];
  const ProbeTable::Function& function = table_.functions[own.function];
  FunctionBody& body =
      own.parent ? body_of(*own.parent, count).inlined_at({own.call}, function.name) : profile_[function.name];
  body.checksum = function.checksum;
  body.total += count;
  return body;
}

std::uint32_t ProbeProfile::outermost_function(std::uint32_t scope) const {
  while (const std::optional<std::uint32_t> parent = table_.scopes[scope].parent) scope = *parent;
  return table_.scopes[scope].function;
}

std::set<std::uint32_t> ProbeProfile::functions_of(const Cfg& cfg) {
  std::set<std::uint32_t> entered;
  std::optional<ElfAddress> first;
  for (const ProbeTable::Probe& probe : table_.probes_in(cfg.block(cfg.entry).range)) {
    if (table_.scopes[probe.scope].parent || probe.number != 1 || first.value_or(probe.address) != probe.address)
      continue;
    entered.insert(table_.scopes[probe.scope].function);
    first = probe.address;
  }
  const LinkerSymbol* symbol = symbols_.at(cfg.address);
  const auto is_named = [&](std::uint32_t each) {
    return symbol != nullptr && table_.functions[each].name == without_clone_suffix(symbol->name);
  };
  if (std::ranges::any_of(entered, is_named)) {
    std::erase_if(entered, [&](std::uint32_t each) {
      return !is_named(each) && table_.functions[each].checksum == kChecksumOfOneBlock;
    });
  } else if (!entered.empty()) {
    aliases_.add(symbol, table_.functions[*entered.begin()].name);
  }
  return entered;
}

bool ProbeProfile::add(const FunctionProfile& function) {
  // Inlined code without debug information, such as an intrinsic, looks like a function of its own. Skip its probes.
  const std::set<std::uint32_t> functions = functions_of(function.cfg);
  const auto is_own = [&](std::uint32_t scope) {
    return functions.empty() || functions.contains(outermost_function(scope));
  };

  if (!functions.empty()) {
    const std::string& name = table_.functions[*functions.begin()].name;
    twins_[name].merge(twins_of(folded_, function.cfg, name));
  }

  bool has_probes = false;
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    const double count = function.blocks[block].count.to_double();
    for (const ProbeTable::Probe& probe : table_.probes_in(function.cfg.blocks[block].range)) {
      has_probes = true;
      if (!is_own(probe.scope)) continue;
      FunctionBody& body = body_of(probe.scope, count);
      if (probe.number == 1) body.entries += count;
      // Optimisers copy a probe with its block, so the copies add up.
      PlaceCount& place = body.places[{probe.number}];
      place.count += count;
      const auto call = std::ranges::lower_bound(function.calls, probe.address, {}, &CallProfile::at);
      if (probe.is_call && call != function.calls.end() && call->at == probe.address) {
        add_targets(*call, module_, symbols_, place);
      }
    }
  }
  for (const LostProbe& lost : lost_first_tests(function, table_)) {
    if (is_own(lost.scope)) body_of(lost.scope, lost.count).places[{lost.number}].count += lost.count;
  }
  return has_probes;
}

void ProbeProfile::add_to(SampleProfile& profile) const {
  const auto add_as = [&](const std::string& name, FunctionBody body) {
    aliases_.rename_targets(body);
    profile[name] += body;
  };
  for (const auto& [name, body] : profile_) add_as(name, body);
  // A linker can drop the probes of a function that it folds. Clang's checksum tells it whether the twin's fit.
  for (const auto& [name, twins] : twins_) {
    const auto kept = profile_.find(name);
    if (kept == profile_.end() || twins.empty()) continue;
    FunctionBody body = kept->second;
    body *= share_of_each_twin(twins.size());
    for (const std::string& twin : twins) {
      if (!profile_.contains(twin)) add_as(twin, body);
    }
  }
}

}  // namespace cfgprof
