#include "base/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace cfgprof {

bool is_misspelling(std::string_view word, std::string_view typed) {
  const std::size_t max_edits = std::clamp<std::size_t>((typed.size() + 3) / 4, 1, 3);
  if (std::max(word.size(), typed.size()) - std::min(word.size(), typed.size()) > max_edits) return false;
  std::vector<std::size_t> edits(typed.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const char each : word) {
    std::size_t diagonal = edits[0]++;
    for (std::size_t i = 1; i < edits.size(); ++i) {
      const std::size_t best = std::min({edits[i] + 1, edits[i - 1] + 1, diagonal + (each == typed[i - 1] ? 0 : 1)});
      diagonal = std::exchange(edits[i], best);
    }
  }
  return edits.back() <= max_edits;
}

}  // namespace cfgprof
