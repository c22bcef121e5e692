#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "model/profile/call_tree.h"

namespace cfgprof {

struct FunctionTotal {
  std::uint32_t function = 0;  // in CallTree::functions
  double total = 0;            // with its callees; a recursive stack counts once
};

/// Largest first.
std::vector<FunctionTotal> totals_by_function(const CallTree& tree);

/// Finds the name that the user means among those in stacks, which include kernel, inlined and marker frames. Returns
/// all the tree's functions of that name, largest first. `0xADDRESS` or `MODULE+0xADDRESS`, where a function starts,
/// gives those of its name in its binary.
Result<std::vector<std::uint32_t>> find_in_tree(const CallTree& tree, const std::string& typed);

}  // namespace cfgprof
