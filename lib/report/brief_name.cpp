#include "report/brief_name.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "model/text.h"

namespace cfgprof {
namespace {

constexpr std::string_view kOperator = "operator";

/// The length of "operator<<", "->" or the like at the start of the text, whose signs are no brackets; else 0.
std::size_t operator_length(std::string_view text) {
  if (text.starts_with("->")) return 2;
  if (!text.starts_with(kOperator)) return 0;
  if (text.substr(kOperator.size()).starts_with("()")) return kOperator.size() + 2;
  std::size_t length = kOperator.size();
  for (const std::string_view sign : {"<=>", "<<", ">>", "<", ">"}) {
    if (length == kOperator.size() && text.substr(length).starts_with(sign)) length += sign.size();
  }
  return length + (length > kOperator.size() && text.substr(length).starts_with(" <") ? 1 : 0);
}

struct Brief {
  std::string text;
  std::size_t name_start = 0;  // past the return type
};

/// Empties the lists of arguments that lie within `depth` others. Absent if the brackets do not pair up.
std::optional<Brief> emptied(std::string_view name, std::size_t depth) {
  Brief brief;
  // For each open bracket, whether it is such a list; "(anonymous namespace)" and Rust's "<T as Trait>" are not.
  std::vector<bool> open;
  std::size_t lists = 0;
  bool has_parameters = false;
  bool after_operator = false;
  for (std::size_t i = 0; i < name.size();) {
    const std::size_t word = operator_length(name.substr(i));
    const char each = word > 0 ? '\0' : name[i];
    if (each == '>' || each == ')') {
      if (open.empty()) return std::nullopt;
      if (open.back()) --lists;
      open.pop_back();
    }
    if (lists <= depth) brief.text += name.substr(i, std::max<std::size_t>(word, 1));
    if (each == ' ' && open.empty() && !has_parameters && !after_operator) brief.name_start = brief.text.size();
    if (each == '<' || each == '(') {
      const bool is_list =
          after_operator || (i > 0 && std::string_view(" :.(<").find(name[i - 1]) == std::string::npos);
      has_parameters = has_parameters || (is_list && each == '(' && open.empty());
      open.push_back(is_list);
      if (is_list && ++lists == depth + 1 && !name.substr(i).starts_with("()")) brief.text += "…";
    }
    after_operator = word > 0;
    i += std::max<std::size_t>(word, 1);
  }
  if (!open.empty()) return std::nullopt;
  if (!has_parameters) brief.name_start = 0;
  return brief;
}

}  // namespace

std::string brief_name(std::string_view name, std::size_t columns) {
  std::string whole = printable(name);
  if (width_of(whole) <= columns) return whole;
  std::optional<Brief> brief = emptied(whole, 1);
  if (brief && width_of(brief->text) > columns) brief = emptied(whole, 0);
  if (!brief) return whole;
  return brief->text.substr(width_of(brief->text) > columns ? brief->name_start : 0);
}

}  // namespace cfgprof
