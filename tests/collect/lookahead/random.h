#pragma once

#include <algorithm>
#include <cstdlib>
#include <random>

#include "collect/lookahead/portable.h"

namespace cfgprof::test {

/// How many times more cases to try. `scripts/test --full` raises it.
inline int effort() {
  const char* text = std::getenv("CFGPROF_TEST_EFFORT");
  return text == nullptr ? 1 : std::max(1, std::stoi(text));
}

class Random {
 public:
  explicit Random(U64 seed) : engine_(seed) {}

  U64 word() { return engine_(); }
  int below(std::size_t limit) { return static_cast<int>(word() % limit); }
  bool one_in(int cases) { return below(cases) == 0; }
  template <typename T>
  T among(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace cfgprof::test
