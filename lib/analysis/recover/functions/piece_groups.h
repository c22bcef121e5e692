#pragma once

#include <cstdint>
#include <numeric>
#include <vector>

namespace cfgprof {

/// A position in the list of a file's pieces.
using PieceIndex = std::uint32_t;

/// A piece at whose start an unwind entry begins.
struct UnwoundPiece {
  PieceIndex index = 0;
  bool starts_inside_frame = false;
};

/// The pieces that are known so far to be one function: a union-find structure whose roots are the functions' entries.
class PieceGroups {
 public:
  explicit PieceGroups(std::size_t count) : parents_(count) { std::iota(parents_.begin(), parents_.end(), 0); }

  [[nodiscard]] bool is_head(PieceIndex piece) const { return parents_[piece] == piece; }

  PieceIndex head_of(PieceIndex piece) {
    for (; !is_head(piece); piece = parents_[piece]) parents_[piece] = parents_[parents_[piece]];
    return piece;
  }

  /// Moves the whole group of `part` into that of `parent`, which keeps its head.
  void join(PieceIndex part, PieceIndex parent) {
    const PieceIndex head = head_of(parent);
    parents_[head_of(part)] = head;
  }

  /// Like `head_of`, but it shortens no paths, so several threads can call it.
  [[nodiscard]] PieceIndex settled_head_of(PieceIndex piece) const {
    while (!is_head(piece)) piece = parents_[piece];
    return piece;
  }

 private:
  std::vector<PieceIndex> parents_;
};

}  // namespace cfgprof
