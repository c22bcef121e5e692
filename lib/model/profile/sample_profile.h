#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/code/symbol_table.h"
#include "model/profile/call_profile.h"

namespace cfgprof {

/// A place in a function, in terms that survive edits elsewhere in its file.
struct Place {
  std::uint32_t number = 0;  // of a pseudo-probe, or of lines after the one that declares the function
  std::uint32_t discriminator = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

struct PlaceCount {
  double count = 0;
  std::map<std::string, double> targets;  // of its calls, by linkage name
};

struct InlinedBody;

/// A function's counts as sample-based optimisers take them. Bodies nest no deeper than kMaxInlining.
struct FunctionBody {  // NOLINT(misc-no-recursion)
  double entries = 0;
  double total = 0;                       // a measure of all the work in it, and in what was inlined into it
  std::optional<std::uint64_t> checksum;  // if its places are pseudo-probes
  std::map<Place, PlaceCount> places;
  std::vector<InlinedBody> inlined;  // by place, then name

  FunctionBody& inlined_at(Place place, const std::string& name);
  /// Ignores a body with another checksum, whose places mean something else.
  FunctionBody& operator+=(const FunctionBody& other);
};

struct InlinedBody {  // NOLINT(misc-no-recursion)
  Place place;
  std::string name;
  FunctionBody body;
};

/// By linkage name.
using SampleProfile = std::map<std::string, FunctionBody>;

/// Adds a call's targets. `symbols` are those of `module`.
void add_targets(const CallProfile& call, const Module& module, const SymbolTable& symbols, PlaceCount& place);

/// From the names that `add_targets` gives to those that functions' own counts have, where an alias makes them differ.
class Aliases {
 public:
  void add(const LinkerSymbol* symbol, const std::string& name);
  void rename_targets(FunctionBody& body) const;

 private:
  std::map<std::string, std::string> names_;
};

/// Neither compiler has the suffixes of clones in its profiles.
std::string without_clone_suffix(const std::string& symbol);

/// Makes whole numbers of a profile's counts, scaled down together if they are large: LLVM clips an edge's weight to 32
/// bits, which would make both sides of a hot branch equally likely.
class CountScale {
 public:
  explicit CountScale(const SampleProfile& profile);

  /// What ran at all stays above 0.
  std::uint64_t operator()(double count) const;

 private:
  double factor_ = 1;
};

}  // namespace cfgprof
