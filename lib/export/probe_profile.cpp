#include "export/probe_profile.h"

#include <algorithm>

namespace cfgprof {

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

bool ProbeProfile::add(const FunctionProfile& function) {
  bool has_probes = false;
  for (std::size_t block = 0; block < function.blocks.size(); ++block) {
    const ElfRange range = function.cfg.blocks[block].range;
    const double count = function.blocks[block].count.to_double();
    for (auto probe = std::ranges::lower_bound(table_.probes, range.start, {}, &ProbeTable::Probe::address);
         probe != table_.probes.end() && probe->address < range.end; ++probe) {
      has_probes = true;
      if (const ProbeTable::Scope& scope = table_.scopes[probe->scope];
          !scope.parent && probe->number == 1 && block_id(block) == function.cfg.entry) {
        aliases_.add(symbols_.at(function.cfg.address), table_.functions[scope.function].name);
      }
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
