#include "output/formats/callgrind_profile.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "graph/digraph.h"
#include "graph/entry_count.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

/// An instruction's source file; empty without debug information.
std::string file_of(const FunctionProfile& function, std::size_t instruction) {
  const SourcePosition* at = function.source.innermost(instruction);
  return at != nullptr ? function.source.files[at->file] : "";
}

std::string place_of(const FunctionProfile& function, std::size_t instruction) {
  const SourcePosition* at = function.source.innermost(instruction);
  return fmt::format("{:#x} {}", raw(function.cfg.instructions[instruction].address), at != nullptr ? at->line : 0);
}

/// A name that began with a bracket would be taken for a reference to an earlier name.
std::string naming_line(std::string_view key, const std::string& name) {
  return fmt::format("{}={}{}\n", key, name.starts_with('(') ? "::" : "", printable(name));
}

}  // namespace

CallgrindProfile::Cost& CallgrindProfile::Cost::operator+=(const Cost& other) {
  sampled = saturating_add(sampled, other.sampled);
  instructions = saturating_add(instructions, other.instructions);
  return *this;
}

std::uint32_t CallgrindProfile::number_of(const FunctionName& name) {
  const auto [number, is_new] = function_numbers_({name.module.identity, name.address, name.address ? "" : name.name});
  if (!is_new) return number;
  const std::string object = name.module.path.empty() ? kUnknownName : name.module.path + names_.suffix(name.module);
  const bool is_unique = names_in_objects_({name.module.path, name.name}).is_new;
  functions_.push_back({.name = is_unique ? name.name : fmt::format("{} #{}", name.name, number), .object = object});
  return number;
}

void CallgrindProfile::start_module(const Module& module) {
  end_module();
  module_ = module;
  started_.insert(module.identity);
  const auto sampled = std::ranges::find(times_.modules, module, &SampledModule::module);
  if (sampled == times_.modules.end()) return;
  for (const SampledFunction& function : sampled->functions) {
    for (const SampledAddress& each : function.addresses) {
      if (each.cost > 0) sampled_[each.address] = {each.cost, &function};
    }
  }
}

void CallgrindProfile::end_module() {
  for (const auto& [address, sampled] : std::exchange(sampled_, {})) {
    const auto [cost, function] = sampled;
    Function& rest = functions_[number_of({module_, function->name, function->start})];
    const std::uint64_t whole = Frequency::from_double(cost).value();
    rest.own += {.sampled = whole};
    rest.text += fmt::format("{:#x} 0 {} 0\n", raw(address), whole);
  }
}

void CallgrindProfile::add(const FunctionProfile& function) {
  const Cfg& cfg = function.cfg;
  Function& own = functions_[number_of({module_, cfg.name, cfg.address})];
  own.entries = entry_count(function);
  const std::size_t entry = cfg.block(cfg.entry).first_instruction;
  own.place = place_of(function, entry);
  const SourcePosition* const start = function.source.outermost(entry);  // the instruction may be inlined code
  if (start != nullptr && !function.source.files[start->file].empty()) own.file = function.source.files[start->file];

  std::string file = own.file;
  for (std::size_t index = 0; index < cfg.blocks.size(); ++index) {
    const Block& block = cfg.blocks[index];
    for (std::size_t i = block.first_instruction; i < block.first_instruction + block.instruction_count; ++i) {
      add_instruction(function, i, function.blocks[index].count, file, own);
    }
    add_jumps(function, block_id(index), own.text);
  }
}

void CallgrindProfile::add_instruction(const FunctionProfile& function, std::size_t index, Frequency count,
                                       std::string& current_file, Function& own) {
  const ElfAddress address = function.cfg.instructions[index].address;
  const auto sampled = sampled_.extract(address);
  const Cost cost{.sampled = sampled ? Frequency::from_double(sampled.mapped().first).value() : 0,
                  .instructions = count.value()};
  if (cost.sampled == 0 && cost.instructions == 0) return;
  if (const std::string file = file_of(function, index); !file.empty() && file != current_file) {
    current_file = file;
    own.text += naming_line(file == own.file ? "fe" : "fi", file);
  }
  own.own += cost;
  const std::string place = place_of(function, index);
  own.text += fmt::format("{} {} {}\n", place, cost.sampled, cost.instructions);
  const auto call = std::ranges::lower_bound(function.calls, address, {}, &CallProfile::at);
  if (call != function.calls.end() && call->at == address) add_call(*call, place, own);
}

void CallgrindProfile::add_jumps(const FunctionProfile& function, BlockId id, std::string& text) {
  const Block& block = function.cfg.block(id);
  const std::size_t jump = block.first_instruction + block.instruction_count - 1;
  const Frequency executed = function.blocks[index_of(id)].count;
  if (executed == Frequency()) return;
  for (std::size_t index = block.first_edge; index < block.first_edge + block.edge_count; ++index) {
    const Edge& edge = function.cfg.edges[index];
    const std::uint64_t count = std::min(function.edges[index].count, executed).value();
    if (!edge.to || count == 0 || edge.kind == EdgeKind::Fallthrough || edge.kind == EdgeKind::Exception) continue;
    const std::size_t target = function.cfg.block(*edge.to).first_instruction;
    const std::string file = file_of(function, target);
    if (!file.empty() && file != file_of(function, jump)) text += naming_line("jfi", file);
    // In the order that Valgrind writes and KCachegrind reads, which is not that of their manual.
    text += edge.kind == EdgeKind::Taken ? fmt::format("jcnd={}/{}", count, executed.value())
                                         : fmt::format("jump={}", count);
    text += fmt::format(" {}\n{}\n", place_of(function, target), place_of(function, jump));
  }
}

void CallgrindProfile::add_call(const CallProfile& call, const std::string& place, Function& caller) {
  for (const CallTarget& target : call.targets) {
    if (target.count == Frequency()) continue;
    caller.calls.push_back({.at = call.at,
                            .callee = number_of(target.function),
                            .count = target.count,
                            .text_position = caller.text.size(),
                            .call_place = place});
  }
}

/// Shares a function's inclusive cost out among its calls: by their time in the stacks, or else by their counts. A call
/// that closes a cycle costs nothing, since the outermost one holds it all.
void CallgrindProfile::estimate_inclusive_costs() {
  Digraph graph;
  std::vector<Frequency> calls_in(functions_.size());
  std::vector<double> time_in(functions_.size());
  for (const Function& function : functions_) {
    for (const Call& call : function.calls) {
      graph.targets.push_back(call.callee);
      time_in[call.callee] += static_cast<double>(call.inclusive.sampled);
    }
    graph.finish_node();
  }
  const std::vector<std::uint32_t> order = postorder(graph);
  std::vector<bool> is_done(functions_.size());
  std::vector<Frequency> calls_back(functions_.size());
  for (const std::uint32_t number : order) {
    for (const Call& call : functions_[number].calls)
      (is_done[call.callee] ? calls_in : calls_back)[call.callee] += call.count;
    is_done[number] = true;
  }
  std::vector<Cost> inclusive(functions_.size());
  for (const std::uint32_t number : order) {
    Cost sum = functions_[number].own;
    for (Call& call : functions_[number].calls) {
      const Frequency all = std::max(calls_in[call.callee], functions_[call.callee].entries - calls_back[call.callee]);
      const double part = time_in[call.callee] > 0 ? static_cast<double>(call.inclusive.sampled) / time_in[call.callee]
                                                   : call.count.to_double() / all.to_double();
      const auto part_of = [&](std::uint64_t cost) {
        return Frequency::from_double(static_cast<double>(cost) * part).value();
      };
      if (!times_.has_stacks) call.inclusive.sampled = part_of(inclusive[call.callee].sampled);
      call.inclusive.instructions = part_of(inclusive[call.callee].instructions);
      sum += call.inclusive;
    }
    inclusive[number] = sum;
  }
}

/// Readers take the sum of the calls into a function for its inclusive cost, so only the outermost call of a recursion
/// gets any.
void CallgrindProfile::take_inclusive_times(const StackCalls& stacks) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::map<ElfAddress, std::size_t, std::greater<>>> counted_calls;
  for (std::uint32_t caller = 0; caller < functions_.size(); ++caller) {
    for (std::size_t i = 0; i < functions_[caller].calls.size(); ++i) {
      const Call& call = functions_[caller].calls[i];
      counted_calls[{caller, call.callee}][call.at] = i;
    }
  }
  std::vector<std::uint32_t> numbers;
  numbers.reserve(stacks.functions.size());
  for (const StackCalls::Function& seen : stacks.functions) {
    Function& function = functions_[numbers.emplace_back(number_of(seen.name))];
    if (function.file == kUnknownName && !seen.file.empty()) function.file = seen.file;
    if (started_.contains(seen.name.module.identity) || seen.own == 0) continue;
    // It is outside `--binary`, so it has only the time of the stacks that pass through that.
    function.own.sampled = Frequency::from_double(seen.own).value();
    function.text = fmt::format("0 0 {} 0\n", function.own.sampled);
  }
  for (const StackCalls::Call& seen : stacks.calls) {
    Function& caller = functions_[numbers[seen.caller]];
    const Cost cost{.sampled = Frequency::from_double(seen.entering_cost).value()};
    const auto& sites = counted_calls[{numbers[seen.caller], numbers[seen.callee]}];
    if (const auto site = sites.lower_bound(seen.site); site != sites.end() && seen.is_made_at(site->first)) {
      caller.calls[site->second].inclusive += cost;
    } else {
      // Stacks do not count calls, and readers ignore a call that was made 0 times.
      caller.calls.push_back({.callee = numbers[seen.callee],
                              .count = Frequency(1),
                              .call_place = fmt::format("{:#x} {}", raw(seen.site), seen.line),
                              .inclusive = cost});
    }
  }
  for (Function& function : functions_) std::ranges::stable_sort(function.calls, {}, &Call::text_position);
}

std::string CallgrindProfile::finish(const StackCalls& stacks) && {
  end_module();
  take_inclusive_times(stacks);
  estimate_inclusive_costs();
  const Measure& measure = times_.measure;
  Cost total;
  for (const Function& function : functions_) total += function.own;
  const std::string_view sampled = measure.is_time() ? "ns" : "Events";
  const std::string caption = caption_of(measure);
  std::string text = fmt::format(
      "# callgrind format\nversion: 1\ncreator: cfgprof\n{4}positions: instr line\n"
      "event: {0} : {1}\nevent: Ir : Instructions (estimated)\nevents: {0} Ir\nsummary: {2} {3}\n",
      sampled, measure.is_time() ? "CPU nanoseconds (sampled)" : printable(measure.event), total.sampled,
      total.instructions, caption.empty() ? "" : "desc: Note: " + caption + '\n');
  for (Function& function : functions_) {
    const std::string body = std::move(function.text);
    if (body.empty() && function.calls.empty()) continue;
    text += '\n' + naming_line("ob", function.object) + naming_line("fl", function.file);
    text += naming_line("fn", function.name);
    std::size_t written = 0;
    for (const Call& call : function.calls) {
      const Function& callee = functions_[call.callee];
      text.append(body, written, call.text_position - written);
      written = call.text_position;
      text += naming_line("cob", callee.object) + naming_line("cfi", callee.file) + naming_line("cfn", callee.name);
      text += fmt::format("calls={} {}\n{} {} {}\n", call.count.value(), callee.place, call.call_place,
                          call.inclusive.sampled, call.inclusive.instructions);
    }
    text.append(body, written);
  }
  return text;
}

}  // namespace cfgprof
