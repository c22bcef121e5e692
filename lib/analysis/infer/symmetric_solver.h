#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace cfgprof {

/// Solves a series of sparse, symmetric, quasi-definite systems that have their entries in the same places.
class SymmetricSolver {
 public:
  /// Stands for its mirror image too. Entries in the same place add up.
  struct Entry {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    double value = 0;
  };

  /// Only the places of `pattern` matter. They must include the diagonal.
  SymmetricSolver(std::uint32_t size, std::span<const Entry> pattern);
  SymmetricSolver(const SymmetricSolver&) = delete;
  SymmetricSolver& operator=(const SymmetricSolver&) = delete;
  ~SymmetricSolver();

  /// About how many multiplications `factor` takes, and so does `invert`.
  [[nodiscard]] double work() const;

  /// `entries` must come in the pattern's order. False if the matrix is singular.
  [[nodiscard]] bool factor(std::span<const Entry> entries);
  [[nodiscard]] std::vector<double> solve(std::span<const double> right_side) const;

  /// Computes the inverse of the matrix last factored, but only at the pattern's places.
  void invert();
  [[nodiscard]] double inverse_at(std::uint32_t row, std::uint32_t column) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
