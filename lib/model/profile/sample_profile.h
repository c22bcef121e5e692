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

/// A position in a function that stays valid when other parts of its file are edited.
struct Place {
  std::uint32_t number = 0;  // a pseudo-probe's number, or a line offset from the function's declaration
  std::uint32_t discriminator = 0;

  friend auto operator<=>(const Place&, const Place&) = default;
};

struct PlaceCount {
  double count = 0;
  std::map<std::string, double> targets;  // the counts of the functions called here, by linkage name
};

struct InlinedBody;

/// A function's counts in the form that sample-based optimisers read. Bodies nest no deeper than kMaxInlineDepth.
struct FunctionBody {  // NOLINT(misc-no-recursion)
  double entries = 0;
  double total = 0;                       // all the work in the function, including inlined code
  std::optional<std::uint64_t> checksum;  // if its places are pseudo-probes
  std::string file;                       // where it is declared, without the folder; empty if not known
  std::map<Place, PlaceCount> places;
  std::vector<InlinedBody> inlined;  // by place, then name

  FunctionBody& inlined_at(Place place, const std::string& name);
  /// Ignores a body with another checksum, whose places mean something else.
  FunctionBody& operator+=(const FunctionBody& other);
  FunctionBody& operator*=(double factor);
};

struct InlinedBody {  // NOLINT(misc-no-recursion)
  Place place;
  std::string name;
  FunctionBody body;
};

/// The input of Clang's and GCC's profile-guided optimisation: function bodies by linkage name.
using SampleProfile = std::map<std::string, FunctionBody>;

/// The first GCC that reads version 2 of its format, and that can use the targets of indirect calls.
constexpr unsigned kGccWithFormat2 = 12;
/// The first that reads version 3. It knows a function by its file as well as by its name, packs several numbers into a
/// discriminator, and moves the counts of calls that it does not inline to their callees.
constexpr unsigned kGccWithFormat3 = 16;

/// Adds a call's targets. `symbols` are those of `module`.
void add_targets(const CallProfile& call, const Module& module, const SymbolTable& symbols, PlaceCount& place);

/// Maps the symbol by which a function is called to the name under which the profile has it, where the two differ.
class Aliases {
 public:
  void add(const LinkerSymbol* symbol, const std::string& name);
  void rename_targets(FunctionBody& body) const;

 private:
  std::map<std::string, std::string> names_;
};

/// Whether the compiler split this code off a function, so that entering it is not a call of that function.
bool is_part_of_function(std::string_view symbol);

/// Removes suffixes such as `.isra.0`, which neither compiler uses in its profiles.
std::string without_clone_suffix(const std::string& symbol);

/// Converts a profile's counts to integers, and scales them all down if they are large. LLVM clips an edge's weight to
/// 32 bits, which would make both sides of a hot branch equally likely.
class CountScale {
 public:
  explicit CountScale(const SampleProfile& profile);

  /// Rounds up, so that code that ran never gets 0.
  std::uint64_t operator()(double count) const;

 private:
  double factor_ = 1;
};

}  // namespace cfgprof
