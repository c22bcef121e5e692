#include "query/pgo/gcc_layout.h"

#include <algorithm>
#include <map>
#include <utility>

#include "query/pgo/gcc_names.h"

namespace cfgprof {
namespace {

/// GCC 11 crashes on the targets of an indirect call.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void remove_call_targets(FunctionBody& body) {
  for (auto& [place, counted] : body.places) counted.targets.clear();
  for (InlinedBody& call : body.inlined) remove_call_targets(call.body);
}

/// Up to 15, GCC takes a callee to be cold unless it has counts of its own or was inlined early. It looks up a
/// constructor by its unified name within a caller, and by the name of its compiled variant outside one.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void copy_inlined_bodies(const FunctionBody& body, SampleProfile& functions) {
  for (const InlinedBody& call : body.inlined) {
    if (call.body.total == 0) continue;
    functions[call.name] += call.body;
    if (const std::string variant = compiled_variant(call.name); variant != call.name) functions[variant] += call.body;
    copy_inlined_bodies(call.body, functions);
  }
}

/// GCC 16 itself gives a callee the counts of the calls that it does not inline early. But it matches an inlined
/// constructor or destructor by one name and reads its counts by the other, so those are found only outside the caller.
/// It also drops all but one of the targets that were inlined at an indirect call, so only the hottest stays there.
// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void move_unmatched_callees_out(FunctionBody& body, SampleProfile& functions) {
  std::map<Place, const InlinedBody*> hottest;
  std::vector<InlinedBody> calls = std::exchange(body.inlined, {});
  for (const InlinedBody& call : calls) {
    const InlinedBody*& best = hottest[call.place];
    if (best == nullptr || call.body.total > best->body.total) best = &call;
  }
  for (InlinedBody& call : calls) {
    move_unmatched_callees_out(call.body, functions);
    const std::string variant = compiled_variant(call.name);
    const bool is_constructor = variant != call.name;
    if (!is_constructor && hottest[call.place] == &call) {
      body.inlined.push_back(std::move(call));
      continue;
    }
    PlaceCount& place = body.places[call.place];
    place.count = std::max(place.count, call.body.entries);
    if (!is_constructor) place.targets[call.name] += call.body.entries;
    functions[variant] += call.body;
  }
}

}  // namespace

void arrange_for_gcc(SampleProfile& profile, unsigned gcc_version) {
  SampleProfile callees;
  for (auto& [name, body] : profile) {
    if (gcc_version < kGccWithFormat2) remove_call_targets(body);
    if (gcc_version < kGccWithFormat3) {
      copy_inlined_bodies(body, callees);
    } else {
      move_unmatched_callees_out(body, callees);
    }
  }
  for (const auto& [name, body] : callees) profile[name] += body;
}

}  // namespace cfgprof
