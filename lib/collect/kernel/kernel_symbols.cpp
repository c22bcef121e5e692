#include "collect/kernel/kernel_symbols.h"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/bytes/compression.h"
#include "base/text_fields.h"

namespace cfgprof {
namespace {

constexpr std::uint32_t kNoFunction = UINT32_MAX;
constexpr std::size_t kNamesInBlock = 256;
constexpr std::size_t kMaxSymbolNameBytes = 512;  // the kernel's own limit
constexpr std::size_t kMaxKernelSymbols = 1 << 22;
/// Keeps the last function of a module from claiming all that follows it.
constexpr std::uint64_t kMaxKernelFunctionBytes = 128 << 10;

bool is_end_of_text(std::string_view name) { return name == "_etext" || name == "_einittext"; }

/// Of the names at one address, section markers such as `_stext` and `__sched_text_start` say least.
bool is_better_name(std::string_view name, std::string_view other) {
  const auto rank = [](std::string_view each) {
    return std::pair(each.ends_with("text") || each.ends_with("_start") || each.ends_with("_end"),
                     each.find_first_not_of('_'));
  };
  return rank(name) < rank(other);
}

}  // namespace

KernelSymbols KernelSymbols::read(const FileDescriptor& file) {
  KernelSymbols symbols;
  ::lseek(file.get(), 0, SEEK_SET);
  std::string buffer(std::size_t{64} << 10, '\0');
  std::size_t held = 0;  // of a line that the last read cut
  while (symbols.entries_.size() < kMaxKernelSymbols) {
    const ssize_t got = ::read(file.get(), buffer.data() + held, buffer.size() - held);
    std::string_view text(buffer.data(), held + static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
    for (std::size_t end = text.find('\n'); end != std::string_view::npos; end = text.find('\n')) {
      symbols.add_line(text.substr(0, end));
      text.remove_prefix(end + 1);
    }
    if (got <= 0) {
      symbols.add_line(text);
      break;
    }
    held = text.size() < buffer.size() ? text.size() : 0;
    std::ranges::copy(std::string(text.substr(0, held)), buffer.begin());
  }
  symbols.finish_block();
  // The built-in symbols, which are nearly all, come first and in order.
  const auto start_of = [](const Entry& entry) { return entry.start; };
  auto& entries = symbols.entries_;
  const auto unsorted = std::ranges::is_sorted_until(entries, {}, start_of);
  std::ranges::sort(unsorted, entries.end(), {}, start_of);
  std::ranges::inplace_merge(entries, unsorted, {}, start_of);
  return symbols;
}

/// "ffffffffc0a01230 t ext4_read_folio	[ext4]"
void KernelSymbols::add_line(std::string_view line) {
  constexpr std::string_view kSpace = " \t\r";
  const RuntimeAddress start{parse_number<std::uint64_t>(take_field(line, kSpace), 16).value_or(0)};
  const std::string_view type = take_field(line, kSpace);
  const std::string_view name = take_field(line, kSpace).substr(0, kMaxSymbolNameBytes);
  // A __pfx_ symbol is the padding before a function. On Arm, one with a $ marks code or data.
  if (raw(start) == 0 || type.size() != 1 || name.empty() || name.starts_with("__pfx_") || name[0] == '$') return;
  if (name == "_text") text_ = start;
  if (name == "_stext") built_in_.start = start;
  if (name == "_etext") built_in_.end = start;

  if (type.find_first_of("tTwW") == std::string_view::npos || is_end_of_text(name)) {
    const bool follows_function = !entries_.empty() && entries_.back().number != kNoFunction;
    if (follows_function) entries_.push_back({start, kNoFunction});
    return;
  }
  entries_.push_back({start, name_count_});
  open_block_.append(name).push_back('\n');
  if (++name_count_ % kNamesInBlock == 0) finish_block();
}

void KernelSymbols::finish_block() {
  name_blocks_.push_back(compress(as_bytes(open_block_)));
  name_blocks_.back().shrink_to_fit();
  open_block_.clear();
}

std::optional<RuntimeAddress> KernelSymbols::address_of(std::string_view text_symbol) const {
  if (text_symbol == "_stext" && raw(built_in_.start) != 0) return built_in_.start;
  return text_symbol == "_text" ? text_ : std::nullopt;
}

std::optional<RuntimeAddress> KernelSymbols::start_of_function_at(RuntimeAddress address) const {
  const auto start_of = [](const Entry& entry) { return entry.start; };
  const auto after = std::ranges::upper_bound(entries_, address, {}, start_of);
  if (after == entries_.begin()) return std::nullopt;
  const RuntimeAddress start = std::prev(after)->start;
  const bool is_function = std::any_of(std::ranges::lower_bound(entries_, start, {}, start_of), after,
                                       [](const Entry& entry) { return entry.number != kNoFunction; });
  return is_function && address - start < kMaxKernelFunctionBytes ? std::optional(start) : std::nullopt;
}

std::string KernelSymbols::name_at(RuntimeAddress start) const {
  constexpr std::size_t kMaxAliasesTried = 8;
  const auto aliases = std::ranges::equal_range(entries_, start, {}, [](const Entry& entry) { return entry.start; });
  std::string best;
  std::size_t tried = 0;
  for (const Entry entry : aliases) {
    if (entry.number == kNoFunction) continue;
    if (++tried > kMaxAliasesTried) break;
    const Bytes block =
        decompress(name_blocks_[entry.number / kNamesInBlock], kNamesInBlock * (kMaxSymbolNameBytes + 1))
            .value_or(Bytes());
    std::string_view names = as_text(block);
    std::string_view name;
    for (std::size_t i = 0; i <= entry.number % kNamesInBlock; ++i) name = take_field(names, "\n");
    if (best.empty() || !is_better_name(best, name)) best = name;
  }
  return best;
}

}  // namespace cfgprof
