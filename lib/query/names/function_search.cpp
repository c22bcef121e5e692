#include "query/names/function_search.h"

#include <algorithm>
#include <set>

#include "analysis/recover/ifunc.h"
#include "base/files/path.h"
#include "base/text.h"
#include "base/text_fields.h"
#include "binary/elf/demangle.h"
#include "binary/elf/symbols.h"
#include "query/names/jit_name.h"
#include "query/names/method_path.h"

namespace cfgprof {
namespace {

constexpr std::string_view kBeforeAddress = " at 0x";

/// Without 0x, hex digits count as an address only if one is a decimal digit: "add" and "face" are more likely names.
NameMatch match_as_address(std::string_view typed) {
  if (typed.find("0x") != std::string_view::npos || typed.find("0X") != std::string_view::npos) return NameMatch::Exact;
  return typed.find_first_of("0123456789") == std::string_view::npos ? NameMatch::None : NameMatch::BareAddress;
}

/// The functions of one program whose name or alias matches what the user typed.
struct NamedFunctions {
  std::map<FunctionId, NameMatch> matches;
  std::map<FunctionId, std::vector<FunctionId>> ifuncs;  // the targets of each exactly named IFUNC
  std::set<FunctionId> by_alias;  // those that match only by a symbol other than the one that they are listed under

  /// Replaces each IFUNC with those of its targets that have samples.
  void resolve_ifuncs(const TimeByFunction& times) {
    for (const auto& [resolver, targets] : ifuncs) {
      for (const FunctionId target : targets) {
        matches.erase(target);  // in a stripped library, it has the IFUNC's name
        if (!times.contains(target)) continue;
        matches.erase(resolver);
        matches[target] = NameMatch::Exact;
      }
    }
  }
};

/// Whether `typed` is the symbol itself, with or without its version, or has the hash that only this Rust symbol has.
bool is_symbol(std::string_view symbol, std::string_view typed) {
  const std::string_view hash = rust_hash_of(typed);
  return symbol == typed || symbol.substr(0, symbol.find('@')) == typed ||
         (!hash.empty() && symbol.find(hash) != std::string_view::npos);
}

/// How well `typed` fits a symbol within the function. The name that the function is listed under is not tried again.
NameMatch match_symbol(const Program& program, FunctionId function, const CodeSymbol& symbol, std::string_view typed) {
  if (is_symbol(symbol.name, typed)) return NameMatch::Exact;
  const bool is_other_name =
      symbol.address == program.address_of(function) && symbol.name != program.symbol_of(function);
  return is_other_name ? match_name(demangle(symbol.name), typed) : NameMatch::None;
}

/// Whether the symbol gives the function a name that is unlike the one that it is listed under.
bool is_alias(const Program& program, FunctionId function, const CodeSymbol& symbol) {
  return symbol.address == program.address_of(function) && !program.import_of(function) &&
         match_name(program.name_of(function), demangle(symbol.name)) >= NameMatch::Similar;
}

NamedFunctions functions_named(const Module& module, const Program& program, std::span<const ElfImage> symbol_files,
                               const std::string& typed) {
  const auto matches = module.kind == ModuleKind::Jit ? match_jit_name : match_name;
  NamedFunctions named;
  for (const FunctionId function : program.functions_with_names()) {
    const NameMatch match = matches(program.name_of(function), typed);
    if (match != NameMatch::None) named.matches[function] = match;
  }
  std::vector<CodeSymbol> symbols = read_code_symbols(program.image());
  for (const ElfImage& file : symbol_files) std::ranges::copy(read_code_symbols(file), std::back_inserter(symbols));
  for (const CodeSymbol& symbol : symbols) {
    const std::optional<FunctionId> function = program.function_at(symbol.address);
    if (!function || typed.empty()) continue;
    const NameMatch match = match_symbol(program, *function, symbol, typed);
    if (match >= NameMatch::Similar) continue;
    NameMatch& best = named.matches.try_emplace(*function, match).first->second;
    best = std::min(best, match);
    if (is_symbol(symbol.name, typed)) named.ifuncs[*function] = ifunc_targets(program, *function);
    if (is_alias(program, *function, symbol) && match_name(program.name_of(*function), typed) >= NameMatch::Similar) {
      named.by_alias.insert(*function);
    }
  }
  return named;
}

bool is_stripped(const ElfImage& image) {
  return image.section_named(".symtab") == nullptr && image.section_named(".gopclntab") == nullptr;
}

}  // namespace

std::optional<ElfAddress> address_in(std::string_view module, std::string_view typed) {
  if (const std::size_t at = typed.rfind(kBeforeAddress); at != std::string_view::npos) {
    typed.remove_prefix(at + kBeforeAddress.size());
  } else if (const std::size_t plus = typed.rfind('+'); plus != std::string_view::npos) {
    const std::string_view path = typed.substr(0, plus);
    if (!matches_file_name(module, file_name(path))) return std::nullopt;
    typed.remove_prefix(plus + 1);
  }
  if (typed.starts_with("0x") || typed.starts_with("0X")) typed.remove_prefix(2);
  const std::optional<std::uint64_t> value = parse_number<std::uint64_t>(typed, 16);
  return value ? std::optional(ElfAddress{*value}) : std::nullopt;
}

bool fits_name_before_address(std::string_view name, std::string_view typed) {
  const std::size_t at = typed.rfind(kBeforeAddress);
  return at == std::string_view::npos || match_name(name, typed.substr(0, at)) < NameMatch::Similar;
}

void FunctionSearch::consider(const Module& module, const Program& program, const TimeByFunction& times,
                              FunctionId function, Rank rank) {
  rank.is_suggestion = rank.name >= NameMatch::Similar;
  rank.lacks_graph = !rank.is_suggestion && !program.has_graph(function);
  if (rank.name == NameMatch::None || rank > best_ || (rank == best_ && rank.unsampled_address)) return;
  if (rank < std::exchange(best_, rank)) candidates_.clear();
  const auto time = times.find(function);
  candidates_.push_back({.function = function,
                         .name = program.name_of(function),
                         .place = fmt::format("{}+{:#x}", module.name(), raw(program.address_of(function))),
                         .build_id = id_of(module),
                         .share = time == times.end() ? 0 : time->second.share,
                         .jit = module.kind == ModuleKind::Jit ? module.identity : ""});
}

Result<bool> FunctionSearch::look_in(const Module& module, const Program& program, const TimesOf& times_of,
                                     std::span<const ElfImage> symbol_files) {
  const std::optional<ElfAddress> address = address_in(module.name(), typed_);
  const NameMatch as_address = address ? match_as_address(typed_) : NameMatch::None;
  std::optional<FunctionId> addressed = address ? program.function_at(*address) : std::nullopt;
  if (addressed && !fits_name_before_address(program.name_of(*addressed), typed_)) addressed.reset();
  NamedFunctions named;
  if (as_address != NameMatch::Exact) {
    if (module.kind == ModuleKind::File && is_stripped(program.image())) stripped_.push_back(printable(module.name()));
    named = functions_named(module, program, symbol_files, typed_);
  }
  NameMatch closest = best_.lacks_graph ? NameMatch::None : best_.name;
  for (const auto& [function, match] : named.matches) closest = std::min(closest, match);
  std::erase_if(named.matches, [&](const auto& each) { return each.second > closest; });

  std::vector<FunctionId> matching;
  if (addressed) matching.push_back(*addressed);
  for (const auto& [function, match] : named.matches) matching.push_back(function);
  for (const auto& [resolver, targets] : named.ifuncs) matching.insert(matching.end(), targets.begin(), targets.end());
  ASSIGN_OR_RETURN(const TimeByFunction times, times_of && !matching.empty() ? times_of(matching) : TimeByFunction{});
  named.resolve_ifuncs(times);

  const Rank best_before = best_;
  if (addressed) {
    consider(module, program, times, *addressed,
             {.name = as_address,
              .unsampled_address = !times.contains(addressed),
              .past_entry = program.address_of(*addressed) != address});
  }
  for (const auto& [function, match] : named.matches) {
    consider(module, program, times, function,
             {.name = match, .unsampled_name = match < NameMatch::Similar && !times.contains(function)});
  }
  const bool is_better = has_match() && best_ < best_before;
  if (is_better) is_alias_ = named.by_alias.contains(candidates_.front().function);
  return is_better;
}

bool FunctionSearch::is_one_jit_function() const {
  return has_match() && std::ranges::all_of(candidates_, [&](const Candidate& each) {
           const Candidate& first = candidates_.front();
           return !each.jit.empty() && each.jit == first.jit && split_jit_name(each.name) == split_jit_name(first.name);
         });
}

std::string FunctionSearch::listing() const {
  constexpr std::size_t kMaxListed = 15;
  std::vector<Candidate> sorted = candidates_;
  std::ranges::stable_sort(sorted, {}, [](const Candidate& each) { return std::pair(-each.share, each.name.size()); });
  sorted.resize(std::min(sorted.size(), kMaxListed));

  const auto shown_id = [&](const Candidate& each) {
    constexpr std::size_t kDigits = 8;
    // Show whole ids where the prefixes are equal: BOLT changes only the last bit of a build-id.
    const std::string start = each.build_id.substr(0, kDigits);
    const auto has_same_prefix = [&](const Candidate& other) {
      return other.build_id != each.build_id && other.build_id.starts_with(start);
    };
    return printable(std::ranges::any_of(sorted, has_same_prefix) ? each.build_id : start);
  };
  std::size_t width = 0;
  for (const Candidate& each : sorted) width = std::max(width, each.place.size());
  std::string text;
  for (const Candidate& each : sorted) {
    const std::string share = each.share > 0 ? fmt::format("{:.1f}%", 100 * each.share) : "";
    text += fmt::format("\n  {:>6}  {:8}  {:{}}  {:.200}", share, shown_id(each), printable(each.place), width,
                        printable(each.name));
  }
  if (candidates_.size() > kMaxListed) text += fmt::format("\n  and {} more", candidates_.size() - kMaxListed);
  return text;
}

std::string FunctionSearch::stripped_hint() const {
  if (stripped_.empty() || typed_.find("0x") != std::string::npos) return {};
  return fmt::format("\n  {0} is stripped{1}, so its own functions are called {0}+0xADDRESS", stripped_.front(),
                     stripped_.size() > 1 ? fmt::format(" (like {} more)", stripped_.size() - 1) : "");
}

Result<FunctionId> FunctionSearch::result() const {
  const std::string typed = printable(typed_);
  if (candidates_.empty()) {
    return fail(
        "no function is called '{}'; `cfgprof top` lists the sampled ones, and `cfgprof estimate ELF` lists all{}",
        typed, stripped_hint());
  }
  if (!has_match())
    return fail("no function is called '{}'; did you mean one of these?{}{}", typed, listing(), stripped_hint());
  if (candidates_.size() == 1 || is_one_jit_function())
    return std::ranges::max(candidates_, {}, &Candidate::share).function;
  return fail("'{}' names {} functions; choose one by its MODULE+0xADDRESS, or a build with --binary BUILD-ID:{}",
              typed, candidates_.size(), listing());
}

}  // namespace cfgprof
