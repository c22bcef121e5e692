#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

namespace cfgprof {

/// Solves a series of sparse, symmetric, quasi-definite systems with the same sparsity pattern, by LDLT factorisation.
class SymmetricSolver {
 public:
  /// Also sets the transposed position. Entries at the same position are summed.
  struct Entry {
    std::uint32_t row = 0;
    std::uint32_t column = 0;
    double value = 0;
  };

  /// Only the positions in `pattern` are used. They must include the diagonal.
  SymmetricSolver(std::uint32_t size, std::span<const Entry> pattern);
  ~SymmetricSolver();

  /// The approximate number of multiplications in one call of `factor` or of `invert`.
  [[nodiscard]] double work() const;

  /// `entries` must come in the pattern's order. False if the matrix is singular.
  [[nodiscard]] bool factor(std::span<const Entry> entries);
  [[nodiscard]] std::vector<double> solve(std::span<const double> right_side) const;

  /// Computes the inverse of the matrix last factored, but only at the pattern's positions.
  void invert();
  [[nodiscard]] double inverse_at(std::uint32_t row, std::uint32_t column) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace cfgprof
