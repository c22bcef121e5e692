#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "output/formats/file_formats.h"

namespace cfgprof {
namespace {

/// Replaces what the format would misread, since it has no escapes. No name that a compiler makes is changed.
std::string as_name(const std::string& name) {
  std::string text = printable(name);
  std::ranges::replace(text, ':', '_');
  if (text.find_first_of(" #![0123456789") == 0) text.insert(text.begin(), '_');
  return text;
}

/// Writes a profile as text, with each inlined call indented under its caller.
class LlvmWriter {
 public:
  explicit LlvmWriter(const SampleProfile& profile) : scale_(profile) {
    for (const auto& [name, body] : profile) {
      if (body.total == 0) continue;
      fmt::format_to(out(), "{}:{}:{}\n", as_name(name), scale_(body.total), scale_(body.entries));
      add_body(body, 1);
    }
  }

  std::string text() && { return std::move(text_); }

 private:
  std::back_insert_iterator<std::string> out() { return std::back_inserter(text_); }

  void add_place(Place place, std::size_t depth) {
    fmt::format_to(out(), "{:{}}{}", "", depth, place.number);
    if (place.discriminator != 0) fmt::format_to(out(), ".{}", place.discriminator);
    text_ += ": ";
  }

  // NOLINTNEXTLINE(misc-no-recursion): the depth is limited
  void add_body(const FunctionBody& body, std::size_t depth) {
    for (const auto& [place, line] : body.places) {
      add_place(place, depth);
      fmt::format_to(out(), "{}", scale_(line.count));
      for (const auto& [target, count] : line.targets) fmt::format_to(out(), " {}:{}", as_name(target), scale_(count));
      text_ += '\n';
    }
    for (const InlinedBody& call : body.inlined) {
      add_place(call.place, depth);
      fmt::format_to(out(), "{}:{}\n", as_name(call.name), scale_(call.body.total));
      add_body(call.body, depth + 1);
    }
    if (body.checksum) fmt::format_to(out(), "{:{}}!CFGChecksum: {}\n", "", depth, *body.checksum);
  }

  CountScale scale_;
  std::string text_;
};

}  // namespace

std::string llvm_profile(const SampleProfile& profile) { return LlvmWriter(profile).text(); }

}  // namespace cfgprof
