#include <algorithm>
#include <vector>

#include "base/text.h"
#include "output/shared/wording.h"

namespace cfgprof {
namespace {

constexpr std::string_view kOperator = "operator";

/// The length of "operator<<", "->" or the like at the start of the text, else 0. Its < and > are not brackets.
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

/// Replaces the contents of argument lists that are nested in `depth` others with an ellipsis.
class ArgumentElider {
 public:
  ArgumentElider(std::string_view name, std::size_t depth) : name_(name), depth_(depth) {
    for (std::size_t at = 0; at < name.size() && is_paired_;) at += take(at);
  }

  [[nodiscard]] bool brackets_pair_up() const { return is_paired_ && open_.empty(); }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] std::string without_return_type() const { return text_.substr(has_parameters_ ? name_start_ : 0); }

 private:
  /// Consumes the character or operator at `at`, and returns its length.
  std::size_t take(std::size_t at) {
    const std::size_t word = operator_length(name_.substr(at));
    const std::size_t length = std::max<std::size_t>(word, 1);
    const char each = word > 0 ? '\0' : name_[at];
    if (each == '>' || each == ')') close();
    if (open_lists_ <= depth_) text_ += name_.substr(at, length);
    if (each == ' ' && open_.empty() && !has_parameters_ && !after_operator_) name_start_ = text_.size();
    if (each == '<' || each == '(') open(at);
    after_operator_ = word > 0;
    return length;
  }

  void open(std::size_t at) {
    // "(anonymous namespace)" and Rust's "<T as Trait>" follow no name, so they are not argument lists.
    const bool is_list =
        after_operator_ || (at > 0 && std::string_view(" :.(<").find(name_[at - 1]) == std::string::npos);
    if (is_list && name_[at] == '(' && open_.empty()) has_parameters_ = true;
    open_.push_back(is_list);
    if (is_list) ++open_lists_;
    if (is_list && open_lists_ == depth_ + 1 && !name_.substr(at).starts_with("()")) text_ += "…";
  }

  void close() {
    is_paired_ = !open_.empty();
    if (!is_paired_) return;
    if (open_.back()) --open_lists_;
    open_.pop_back();
  }

  std::string_view name_;
  std::size_t depth_;
  std::string text_;
  std::vector<bool> open_;  // for each open bracket, whether it begins an argument list
  std::size_t open_lists_ = 0;
  std::size_t name_start_ = 0;
  bool has_parameters_ = false;
  bool after_operator_ = false;
  bool is_paired_ = true;
};

}  // namespace

std::string brief_name(std::string_view name, std::size_t columns) {
  std::string whole = printable(name);
  if (width_of(whole) <= columns) return whole;
  const ArgumentElider inner(whole, 1);
  if (!inner.brackets_pair_up()) return whole;
  if (width_of(inner.text()) <= columns) return inner.text();
  const ArgumentElider all(whole, 0);
  return width_of(all.text()) <= columns ? all.text() : all.without_return_type();
}

}  // namespace cfgprof
