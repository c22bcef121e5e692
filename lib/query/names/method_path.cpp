#include "query/names/method_path.h"

#include <algorithm>

namespace cfgprof {
namespace {

constexpr std::string_view kHashDigits = "0123456789abcdef";
constexpr std::string_view kHashMark = "::h";

/// The first position of `wanted` that lies outside angle brackets.
std::size_t find_outside_brackets(std::string_view text, std::string_view wanted) {
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("->")) {
      ++at;
    } else if (depth == 0 && text.substr(at).starts_with(wanted)) {
      return at;
    } else if (text[at] == '<') {
      ++depth;
    } else if (text[at] == '>') {
      --depth;
    }
  }
  return std::string_view::npos;
}

std::optional<MethodPath> rust_method_path(std::string_view name) {
  constexpr std::string_view kImpl = "::<impl ";
  const bool is_impl = !name.starts_with('<');
  const std::size_t impl = is_impl ? name.find(kImpl) : 0;
  if (impl == std::string_view::npos) return std::nullopt;
  name.remove_prefix(is_impl ? impl + kImpl.size() : 1);
  const std::size_t end = find_outside_brackets(name, ">::");
  if (end == std::string_view::npos) return std::nullopt;
  const std::string method(name.substr(end + 1));
  const std::string_view separator = is_impl ? " for " : " as ";
  const std::size_t middle = find_outside_brackets(name.substr(0, end), separator);
  if (middle == std::string_view::npos) return MethodPath{std::string(name.substr(0, end)) + method, {}};
  const std::string first = std::string(name.substr(0, middle)) + method;
  const std::string second = std::string(name.substr(0, end).substr(middle + separator.size())) + method;
  return is_impl ? MethodPath{second, first} : MethodPath{first, second};
}

std::optional<MethodPath> go_method_path(std::string_view name) {
  const std::size_t open = name.find(".(*");
  const std::size_t close = open == std::string_view::npos ? open : name.rfind(").");
  if (close == std::string_view::npos || close < open) return std::nullopt;
  std::string path(name);
  return MethodPath{path.erase(close, 1).erase(open + 1, 2), {}};
}

}  // namespace

std::optional<MethodPath> method_path_of(std::string_view name) {
  const std::optional<MethodPath> path = rust_method_path(name);
  return path ? path : go_method_path(name);
}

std::string_view rust_hash_of(std::string_view name) {
  constexpr std::size_t kDigits = 16;
  if (name.size() <= kDigits || !name.substr(0, name.size() - kDigits).ends_with(kHashMark)) return {};
  const std::string_view hash = name.substr(name.size() - kDigits);
  return hash.find_first_not_of(kHashDigits) == std::string_view::npos ? hash : std::string_view{};
}

std::string plain_rust_name(std::string_view name) {
  if (const std::string_view hash = rust_hash_of(name); !hash.empty())
    name.remove_suffix(kHashMark.size() + hash.size());
  std::string plain;
  while (!name.empty()) {
    const std::size_t after_digits = name.starts_with('[') ? name.find_first_not_of(kHashDigits, 1) : 0;
    if (after_digits > 1 && name.substr(std::min(after_digits, name.size())).starts_with("]::")) {
      name.remove_prefix(after_digits + 1);
    } else if (name.starts_with("::<") && !name.starts_with("::<impl ")) {
      name.remove_prefix(2);
    } else {
      plain += name.front();
      name.remove_prefix(1);
    }
  }
  return plain;
}

}  // namespace cfgprof
