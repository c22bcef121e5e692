#include "collect/stacks/stack_queue.h"

#include <algorithm>
#include <ranges>

#include "collect/stacks/call_chains.h"

namespace cfgprof {
namespace {

constexpr std::size_t kMaxQueuedStackBytes = 384 << 10;
constexpr std::size_t kMaxQueuedStacks = 256;
constexpr std::size_t kMaxQueuedMappings = 16'384;
constexpr std::size_t kMaxKnownProcesses = 4096;

}  // namespace

void StackQueue::add(Sampled sampled, const SampleRecord& sample, const Process& process) {
  if (entries_.empty() || entries_.back().space != process.space) {
    mappings_ += process.space->by_end().size();
  }
  Entry& entry = entries_.emplace_back(Entry{.sampled = std::move(sampled),
                                             .context = sample.context,
                                             .weight = static_cast<double>(sample.period),
                                             .space = process.space});
  if (entry.sampled.is_whole) return;
  if (known_processes_.size() >= kMaxKnownProcesses) known_processes_.clear();
  if (known_processes_.insert(process.pid).second || process.space->may_hold_jit_code()) is_urgent_ = true;
  if (std::vector<RuntimeAddress> chain = user_chain_of(sample); !chain.empty()) {
    take_chain(entry, sample, std::move(chain));
  } else {
    take_copy(entry, sample);
  }
  entry.is_own_first_frame = !is_in_kernel(sample);
}

void StackQueue::take_chain(Entry& entry, const SampleRecord& sample, std::vector<RuntimeAddress> chain) const {
  // Past a function with no frame pointer, the kernel follows whatever that register held.
  chain.erase(std::ranges::find(chain, nullptr, [&](RuntimeAddress at) { return entry.space->find(at); }), chain.end());
  entry.end = StackEnd::ChainEnded;
  entry.has_chain = true;
  if (!chain.empty() && tools_.isa != nullptr) {
    const FrameRegisters& registers = tools_.isa->traits().frame_registers;
    entry.registers.emplace().set(registers.program_counter, raw(chain.back()));
    if (registers.link_register && !sample.branches_are_calls) {
      RegisterValues& leaf = entry.leaf_registers.emplace();
      leaf.set(registers.program_counter, raw(chain.front()));
      leaf.set(registers.stack_pointer, 0);  // any will do, since there is no stack to read
      leaf.set(*registers.link_register, sample.registers.get(registers.perf_numbers[*registers.link_register]));
    }
  }
  entry.user_frames = std::move(chain);
}

void StackQueue::take_copy(Entry& entry, const SampleRecord& sample) {
  entry.end = StackEnd::NoCopy;
  if (tools_.isa == nullptr) return;
  const FrameRegisters& registers = tools_.isa->traits().frame_registers;
  RegisterValues values;
  for (std::size_t number = 0; number < registers.perf_numbers.size(); ++number) {
    values.set(number, sample.registers.get(registers.perf_numbers[number]));
  }
  const std::optional<std::uint64_t> first = values.get(registers.program_counter);
  if (!first) return;
  entry.user_frames = {RuntimeAddress{*first}};
  if (!sample.registers.are_64_bit || !values.get(registers.stack_pointer)) return;
  entry.registers = values;
  entry.stack = {FileOffset{bytes_.size()}, FileOffset{bytes_.size() + sample.stack.size()}};
  bytes_.insert(bytes_.end(), sample.stack.begin(), sample.stack.end());
}

bool StackQueue::is_full() const {
  return bytes_.size() >= kMaxQueuedStackBytes || entries_.size() >= kMaxQueuedStacks ||
         mappings_ >= kMaxQueuedMappings;
}

std::vector<UnwoundStack> StackQueue::callers_of_entries() const {
  if (tools_.isa == nullptr) return {};
  std::vector<UnwindJob> jobs;
  for (const Entry& entry : entries_) {
    const ByteView stack = ByteView(bytes_).subspan(raw(entry.stack.start), entry.stack.size());
    for (const std::optional<RegisterValues>* registers : {&entry.registers, &entry.leaf_registers}) {
      if (!*registers) continue;
      jobs.push_back({{**registers, stack, tools_.isa->traits().architecture}, entry.space.get(), entry.context});
    }
  }
  return tools_.unwinder->unwind(jobs, tools_.help);
}

void StackQueue::unwind(NamedCounts& ends) {
  const std::vector<UnwoundStack> stacks = callers_of_entries();
  auto next = stacks.begin();
  for (Entry& entry : entries_) {
    if (entry.registers) {
      const UnwoundStack& unwound = *next++;
      if (!entry.has_chain || unwound.end == StackEnd::Whole) entry.end = unwound.end;
      entry.user_frames.insert(entry.user_frames.end(), unwound.callers.begin(), unwound.callers.end());
    }
    if (entry.leaf_registers) {
      const UnwoundStack& unwound = *next++;
      if (!unwound.callers.empty()) entry.user_frames.insert(entry.user_frames.begin() + 1, unwound.callers.front());
    }
    add_to_tree(entry, ends);
  }
  entries_.clear();
  bytes_.clear();
  mappings_ = 0;
  is_urgent_ = false;
}

void StackQueue::add_to_tree(Entry& entry, NamedCounts& ends) const {
  std::vector<CodeLocation>& frames = entry.sampled.innermost;
  for (const RuntimeAddress address : entry.user_frames | std::views::drop(entry.is_own_first_frame ? 1 : 0)) {
    // The unwinder has parsed other people's files, so only addresses of code are taken from it.
    const Mapping* mapping = entry.space->find(address);
    if (mapping == nullptr) {
      if (entry.end == StackEnd::Whole) entry.end = StackEnd::NoRules;
      break;
    }
    frames.push_back(locate_(*mapping, address, entry.context));
  }
  ++ends[std::string(name_of(entry.end))];
  StackAccumulator& tree = *entry.sampled.tree;
  tree.add(tree.stack(entry.sampled.thread, entry.end != StackEnd::Whole, frames), 1, entry.weight);
}

}  // namespace cfgprof
