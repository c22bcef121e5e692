#include "analysis/findings/own_lines.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <span>

namespace cfgprof {
namespace {

bool has_any(std::string_view text, std::span<const std::string_view> parts) {
  return std::ranges::any_of(parts, [&](std::string_view each) { return text.find(each) != std::string_view::npos; });
}

bool is_library_source(std::string_view path) {
  constexpr std::array<std::string_view, 10> kFolders{
      "/usr/include/", "/usr/local/include/", "/usr/lib/", "/usr/share/", "/include/c++/",
      "/rustc/",       "/rustlib/",           "/.cargo/",  "/pkg/mod/",   "/go/src/"};
  return has_any(path, kFolders);
}

std::string line_text(const SourceMap& source, const SourcePosition& at) {
  return fmt::format("{}:{}", source.files[at.file], at.line);
}

/// The innermost position of the instruction's inline chain that has a line and is wanted.
template <typename IsWanted>
const SourcePosition* find_position(const SourceMap& source, std::size_t instruction, IsWanted is_wanted) {
  const SourcePosition* at = source.innermost(instruction);
  while (at != nullptr && (at->line == 0 || !is_wanted(*at))) at = source.caller_of(*at);
  return at;
}

const SourcePosition* first_with_line(const SourceMap& source, std::size_t instruction) {
  return find_position(source, instruction, [](const SourcePosition& /*at*/) { return true; });
}

}  // namespace

bool is_library_code(const SourceMap& source, std::size_t instruction) {
  const SourcePosition* const at = first_with_line(source, instruction);
  return at != nullptr && is_library_source(source.files[at->file]);
}

std::optional<std::string> own_line_of(const SourceMap& source, std::size_t instruction) {
  const SourcePosition* const own = find_position(
      source, instruction, [&](const SourcePosition& at) { return !is_library_source(source.files[at.file]); });
  return own != nullptr ? std::optional(line_text(source, *own)) : std::nullopt;
}

std::string innermost_line_of(const SourceMap& source, std::size_t instruction) {
  const SourcePosition* const at = first_with_line(source, instruction);
  return at != nullptr ? line_text(source, *at) : "";
}

std::optional<std::string_view> advice_on_library_code(const SourceMap& source, std::size_t instruction) {
  constexpr std::array<std::string_view, 3> kTreeFiles{"/stl_tree.h", "/__tree", "/btree/"};
  constexpr std::array<std::string_view, 2> kSortWords{"sort", "Sort"};
  const auto is_in_library = [&](auto matches) {
    return find_position(source, instruction, [&](const SourcePosition& at) {
             return is_library_source(source.files[at.file]) && matches(at);
           }) != nullptr;
  };
  if (is_in_library([&](const SourcePosition& at) { return has_any(source.files[at.file], kTreeFiles); }))
    return "It searches a library's tree: if the order does not matter, use a hash table or an array.";
  const auto sorts = [&](const SourcePosition& at) {
    const std::string_view name = source.functions[at.function].name;
    return has_any(name.substr(0, name.find_first_of("<(")), kSortWords);  // not in the names of its types
  };
  if (is_in_library(sorts))
    return "It is in a library's sort: sort fewer items or less often, select only those you need, or use a radix "
           "sort.";
  return std::nullopt;
}

}  // namespace cfgprof
