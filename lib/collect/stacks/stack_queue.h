#pragma once

#include <memory>
#include <string>
#include <unordered_set>

#include "binary/isa/isa.h"
#include "collect/process/process_table.h"
#include "collect/stacks/unwinder.h"
#include "model/evidence/batch.h"
#include "model/evidence/stack_accumulator.h"

namespace cfgprof {

struct StackTools {
  Unwinder* unwinder = nullptr;
  UnwindHelp help;
  const Isa* isa = nullptr;  // of the sampled machine; null if its stacks cannot be unwound
};

/// Holds samples until enough have gathered to unwind them together, and then adds their stacks to their trees.
class StackQueue {
 public:
  using Locator = std::function<CodeLocation(const Mapping&, RuntimeAddress, const RecordContext&)>;

  /// A sample whose tick has been added.
  struct Sampled {
    StackAccumulator* tree = nullptr;  // it must last until `unwind`
    std::string thread;
    std::vector<CodeLocation> innermost;  // the tick, and its callers in the kernel
    bool is_whole = false;                // as those of a kernel thread are
  };

  explicit StackQueue(Locator locate) : locate_(std::move(locate)) {}

  void set_tools(StackTools tools) { tools_ = std::move(tools); }

  void add(Sampled sampled, const SampleRecord& sample, const Process& process);

  [[nodiscard]] bool is_full() const;
  /// Whether a stack may need what ends with its process: files that are not open yet, or the names of JIT code.
  [[nodiscard]] bool is_urgent() const { return is_urgent_; }

  /// Empties the queue, and counts how its stacks ended.
  void unwind(NamedCounts& ends);

 private:
  struct Entry {
    Sampled sampled;
    RecordContext context;
    double weight = 0;
    std::shared_ptr<const AddressSpace> space;
    std::vector<RuntimeAddress> user_frames;  // as far as they are known before unwinding
    StackEnd end = StackEnd::Whole;           // unless it is unwound
    std::optional<RegisterValues> registers;  // if it is
    FileRange stack;                          // in `bytes_`
    bool has_chain = false;                   // if so, the unwinder only says whether that reaches the thread's start
    /// Where calls use a link register, a chain skips the caller of a function that has no frame. These find it.
    std::optional<RegisterValues> leaf_registers;
    bool is_own_first_frame = false;  // whether `innermost` ends with the first of `user_frames`
  };

  void take_chain(Entry& entry, const SampleRecord& sample, std::vector<RuntimeAddress> chain) const;
  void take_copy(Entry& entry, const SampleRecord& sample);
  /// One for each set of registers of each entry.
  [[nodiscard]] std::vector<UnwoundStack> callers_of_entries() const;
  void add_to_tree(Entry& entry, NamedCounts& ends) const;

  StackTools tools_;
  Locator locate_;
  std::vector<Entry> entries_;
  Bytes bytes_;
  std::size_t mappings_ = 0;  // at least those of the address spaces that the entries keep alive
  std::unordered_set<pid_t> known_processes_;
  bool is_urgent_ = false;
};

}  // namespace cfgprof
