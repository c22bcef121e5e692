#include "model/profile/sample_profile.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

namespace cfgprof {
namespace {

constexpr double kMaxSampleCount = 0x1p28;

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
double largest_count(const FunctionBody& body) {
  double largest = 0;
  for (const auto& [place, counted] : body.places) largest = std::max(largest, counted.count);
  for (const InlinedBody& each : body.inlined) largest = std::max(largest, largest_count(each.body));
  return largest;
}

}  // namespace

std::string without_clone_suffix(const std::string& symbol) {
  // Rust's legacy symbols have dots of their own, and end in `17h`, 16 digits and `E`.
  constexpr std::size_t kRustHashBytes = 20;
  if (const std::size_t hash = symbol.rfind("17h"); symbol.starts_with("_ZN") && hash != std::string::npos) {
    const std::size_t last = symbol.find_first_not_of("0123456789abcdef", hash + 3);
    if (last == hash + kRustHashBytes - 1 && symbol[last] == 'E') return symbol.substr(0, last + 1);
  }
  // Clang's suffix for unique internal names is part of the name.
  constexpr std::string_view kUnique = ".__uniq.";
  const std::size_t unique = symbol.find(kUnique);
  return symbol.substr(0, symbol.find('.', unique == std::string::npos ? 1 : unique + kUnique.size()));
}

bool is_part_of_function(std::string_view symbol) {
  return symbol.find(".part.") != std::string_view::npos || symbol.find(".cold") != std::string_view::npos;
}

void Aliases::add(const LinkerSymbol* symbol, const std::string& name) {
  if (symbol != nullptr && without_clone_suffix(symbol->name) != name)
    names_[without_clone_suffix(symbol->name)] = name;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
void Aliases::rename_targets(FunctionBody& body) const {
  for (auto& [place, counted] : body.places) {
    for (const auto& [target, count] : std::exchange(counted.targets, {})) {
      const auto other = names_.find(target);
      counted.targets[other != names_.end() ? other->second : target] += count;
    }
  }
  for (InlinedBody& each : body.inlined) rename_targets(each.body);
}

FunctionBody& FunctionBody::inlined_at(Place place, const std::string& name) {
  const auto key = [](const InlinedBody& each) { return std::tie(each.place, each.name); };
  const auto wanted = std::tie(std::as_const(place), name);
  auto found = std::ranges::lower_bound(inlined, wanted, {}, key);
  if (found == inlined.end() || key(*found) != wanted) found = inlined.insert(found, {place, name, {}});
  return found->body;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
FunctionBody& FunctionBody::operator+=(const FunctionBody& other) {
  if (checksum && checksum != other.checksum) return *this;
  checksum = other.checksum;
  const bool is_new = places.empty() && inlined.empty();
  file = is_new || file == other.file ? other.file : "";
  entries += other.entries;
  total += other.total;
  for (const auto& [place, counted] : other.places) {
    PlaceCount& sum = places[place];
    sum.count += counted.count;
    for (const auto& [target, count] : counted.targets) sum.targets[target] += count;
  }
  for (const InlinedBody& each : other.inlined) inlined_at(each.place, each.name) += each.body;
  return *this;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is limited
FunctionBody& FunctionBody::operator*=(double factor) {
  entries *= factor;
  total *= factor;
  for (auto& [place, counted] : places) {
    counted.count *= factor;
    for (auto& [target, count] : counted.targets) count *= factor;
  }
  for (InlinedBody& each : inlined) each.body *= factor;
  return *this;
}

void add_targets(const CallProfile& call, const Module& module, const SymbolTable& symbols, PlaceCount& place) {
  for (const CallTarget& target : call.targets) {
    const FunctionName& callee = target.function;
    const bool is_own = callee.address && callee.module.identity == module.identity;
    const LinkerSymbol* symbol = is_own ? symbols.at(*callee.address) : nullptr;
    if (target.count == Frequency() || (symbol == nullptr && !call.is_indirect)) continue;
    // A target in another module is listed too, under any name, to keep the other targets' shares right.
    place.targets[symbol != nullptr ? without_clone_suffix(symbol->name) : callee.name] += target.count.to_double();
  }
}

CountScale::CountScale(const SampleProfile& profile) {
  for (const auto& [name, body] : profile) {
    factor_ = std::min(factor_, kMaxSampleCount / std::max(largest_count(body), 1.0));
  }
}

std::uint64_t CountScale::operator()(double count) const {
  return Frequency::from_double(std::ceil(count * factor_)).value();
}

}  // namespace cfgprof
