#include "pipeline/function_search.h"

#include <algorithm>
#include <charconv>

#include "model/text.h"

namespace cfgprof {
namespace {

std::optional<ElfAddress> address_in(std::string_view module, std::string_view typed) {
  if (typed.starts_with(module) && typed.substr(module.size()).starts_with('+')) typed.remove_prefix(module.size() + 1);
  if (!typed.starts_with("0x") && !typed.starts_with("0X")) return std::nullopt;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(typed.begin() + 2, typed.end(), value, 16);
  if (error != std::errc() || end != typed.end()) return std::nullopt;
  return ElfAddress{value};
}

}  // namespace

bool FunctionSearch::look_in(const Program& program, const TimeByFunction& times) {
  const Module module = program.image().module();
  const NameMatch best_before = best_;
  const auto consider = [&](FunctionId function, NameMatch match) {
    if (match == NameMatch::None || match > best_) return;
    if (match < std::exchange(best_, match)) candidates_.clear();
    const auto time = times.find(function);
    candidates_.push_back({.function = function,
                           .name = program.name_of(function),
                           .place = fmt::format("{}+{:#x}", module.name(), raw(program.address_of(function))),
                           .build_id = module.build_id,
                           .share = time == times.end() ? 0 : time->second.share});
  };

  if (const std::optional<ElfAddress> address = address_in(module.name(), typed_)) {
    if (const std::optional<FunctionId> function = program.function_at(*address)) consider(*function, NameMatch::Exact);
  } else {
    for (std::size_t i = 0; i < program.function_count(); ++i) {
      const FunctionId function = function_id(i);
      const bool is_symbol = !typed_.empty() && program.symbol_of(function) == typed_;
      consider(function, is_symbol ? NameMatch::Exact : match_name(program.name_of(function), typed_));
    }
  }
  return has_match() && best_ < best_before;
}

std::string FunctionSearch::listing() const {
  constexpr std::size_t kMost = 15;
  std::vector<Candidate> sorted = candidates_;
  std::ranges::stable_sort(sorted, {}, [](const Candidate& each) { return std::pair(-each.share, each.name.size()); });
  sorted.resize(std::min(sorted.size(), kMost));

  std::size_t width = 0;
  for (const Candidate& each : sorted) width = std::max(width, each.place.size());
  std::string text;
  for (const Candidate& each : sorted) {
    const std::string share = each.share > 0 ? fmt::format("{:.1f}%", 100 * each.share) : "";
    text += fmt::format("\n  {:>6}  {:8.8}  {:{}}  {:.200}", share, each.build_id, printable(each.place), width,
                        printable(each.name));
  }
  if (candidates_.size() > kMost) text += fmt::format("\n  and {} more", candidates_.size() - kMost);
  return text;
}

Result<FunctionId> FunctionSearch::result() const {
  const std::string typed = printable(typed_);
  if (candidates_.empty()) {
    return fail("no function is called '{}'; `cfgprof top` lists those with samples, `cfgprof estimate ELF` all",
                typed);
  }
  if (!has_match()) return fail("no function is called '{}'; did you mean one of these?{}", typed, listing());
  if (candidates_.size() == 1) return candidates_.front().function;
  return fail("'{}' names {} functions; choose one by its MODULE+0xADDRESS, or a build with --binary BUILD-ID:{}",
              typed, candidates_.size(), listing());
}

}  // namespace cfgprof
