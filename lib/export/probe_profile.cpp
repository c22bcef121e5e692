#include "export/probe_profile.h"

#include <algorithm>

namespace cfgprof {
namespace {

/// Of a function with no jump and no call, to which a profile can do nothing.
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

std::set<std::uint32_t> ProbeProfile::functions_entered_in(ElfRange block) const {
  std::set<std::uint32_t> functions;
  for (auto probe = std::ranges::lower_bound(table_.probes, block.start, {}, &ProbeTable::Probe::address);
       probe != table_.probes.end() && probe->address < block.end; ++probe) {
    if (table_.scopes[probe->scope].parent || probe->number != 1) continue;
    functions.insert(table_.scopes[probe->scope].function);
    block.end = probe->address + 1;
  }
  return functions;
}

bool ProbeProfile::add(const FunctionProfile& function) {
  std::set<std::uint32_t> own = functions_entered_in(function.cfg.block(function.cfg.entry).range);
  const LinkerSymbol* symbol = symbols_.at(function.cfg.address);
  const auto is_named = [&](std::uint32_t each) {
    return symbol != nullptr && table_.functions[each].name == without_clone_suffix(symbol->name);
  };
  if (std::ranges::any_of(own, is_named)) {
    std::erase_if(own, [&](std::uint32_t each) {
      return !is_named(each) && table_.functions[each].checksum == kChecksumOfOneBlock;
    });
  } else if (!own.empty()) {
    aliases_.add(symbol, table_.functions[*own.begin()].name);
  }

  bool has_probes = false;
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    const ElfRange range = function.cfg.blocks[block].range;
    const double count = function.blocks[block].count.to_double();
    for (auto probe = std::ranges::lower_bound(table_.probes, range.start, {}, &ProbeTable::Probe::address);
         probe != table_.probes.end() && probe->address < range.end; ++probe) {
      has_probes = true;
      // Inlined code without debug information, such as an intrinsic, seems to be a function of its own.
      if (!own.empty() && !own.contains(outermost_function(probe->scope))) continue;
      FunctionBody& body = body_of(probe->scope, count);
      if (probe->number == 1) body.entries += count;
      // Optimisers copy a probe with its block, so the copies add up.
      PlaceCount& place = body.places[{probe->number}];
      place.count += count;
      const auto call = std::ranges::lower_bound(function.calls, probe->address, {}, &CallProfile::at);
      if (probe->is_call && call != function.calls.end() && call->at == probe->address) {
        add_targets(*call, module_, symbols_, place);
      }
    }
  }
  return has_probes;
}

void ProbeProfile::add_to(SampleProfile& profile) const {
  for (auto [name, body] : profile_) {
    aliases_.rename_targets(body);
    profile[name] += body;
  }
}

}  // namespace cfgprof
