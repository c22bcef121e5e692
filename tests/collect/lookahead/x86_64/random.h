#pragma once

#include <random>

#include "native_interpreter.h"

namespace cfgprof::test {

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
