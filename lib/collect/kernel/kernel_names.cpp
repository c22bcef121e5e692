#include "collect/kernel/kernel_names.h"

#include <utility>

namespace cfgprof {

void KernelNames::set_symbols(KernelSymbols symbols, std::uint64_t shift) {
  symbols_ = std::move(symbols);
  shift_ = shift;
  found_.clear();
}

void KernelNames::apply(const KernelSymbolRecord& record) {
  auto overlapped = announced_.upper_bound(record.range.start);
  while (overlapped != announced_.end() && overlapped->second.range.start < record.range.end) {
    overlapped = announced_.erase(overlapped);
  }
  if (record.is_removed || record.name.empty() || record.range.end <= record.range.start) return;
  announced_[record.range.end] = {record.range, {function_slot(record.name), std::string(record.name)}};
}

FileOffset KernelNames::use(Function& function, std::uint64_t distance) {
  if (!std::exchange(function.is_used, true)) used_.emplace(function.slot, function.name);
  return offset_in_slot(function.slot, distance);
}

FileOffset KernelNames::offset_of(RuntimeAddress address) {
  const RuntimeAddress listed{raw(address) - shift_};
  if (!symbols_.is_built_in(listed)) {
    const auto loaded = announced_.upper_bound(address);
    if (loaded != announced_.end() && loaded->second.range.contains(address)) {
      return use(loaded->second.function, address - loaded->second.range.start);
    }
    if (shift_ != 0 || (is_loaded_code_current_ && !is_loaded_code_current_())) return {};
  }
  const std::optional<RuntimeAddress> start = symbols_.start_of_function_at(listed);
  if (!start) return {};
  const auto [entry, is_new] = found_.try_emplace(*start);
  if (is_new) {
    std::string name = symbols_.name_at(*start);
    entry->second = {function_slot(name), std::move(name)};
  }
  return use(entry->second, listed - *start);
}

std::vector<NamedFunction> KernelNames::take_used() {
  for (auto& [start, function] : found_) function.is_used = false;
  for (auto& [end, loaded] : announced_) loaded.function.is_used = false;
  std::vector<NamedFunction> functions;
  for (auto& [slot, name] : std::exchange(used_, {})) functions.push_back({slot, std::move(name)});
  return functions;
}

}  // namespace cfgprof
