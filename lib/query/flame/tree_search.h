#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/profile/stacks/call_tree.h"

namespace cfgprof {

struct FunctionTotal {
  std::uint32_t function = 0;  // in CallTree::functions
  double total = 0;            // with its callees; a recursive stack counts once
};

/// Largest first.
std::vector<FunctionTotal> totals_by_function(const CallTree& tree);

/// The name that all of a JIT's compilations of the function share. For other code, it is just the name.
std::string family_of(const CallTree& tree, const TreeFunction& function);

/// Whether `typed` is `0xADDRESS`, or `MODULE+0xADDRESS` for one of the tree's binaries.
bool is_address_in_tree(const CallTree& tree, std::string_view typed);

/// Finds the name that the user means among those in stacks, which include kernel, inlined and marker frames. Returns
/// all the tree's functions of that family, largest first. `0xADDRESS` or `MODULE+0xADDRESS`, where a function starts,
/// gives those of its name in its binary.
Result<std::vector<std::uint32_t>> find_in_tree(const CallTree& tree, const std::string& typed);

}  // namespace cfgprof
