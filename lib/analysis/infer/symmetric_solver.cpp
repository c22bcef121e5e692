#include "analysis/infer/symmetric_solver.h"

#include <Eigen/SparseCholesky>
#include <algorithm>

namespace cfgprof {
namespace {

using Matrix = Eigen::SparseMatrix<double, Eigen::ColMajor, std::int64_t>;

class Factorisation : public Eigen::SimplicialLDLT<Matrix> {
 public:
  /// The multiplications of one factorisation. Valid once the pattern has been analysed.
  [[nodiscard]] double work() const { return m_nonZerosPerCol.cast<double>().squaredNorm(); }
  [[nodiscard]] const Matrix& strictly_lower() const { return m_matrix; }
};

/// The index of an entry of the lower triangle in the matrix's array of values.
std::int64_t slot_of(const Matrix& matrix, std::int64_t row, std::int64_t column) {
  const std::int64_t* rows = matrix.innerIndexPtr();
  const std::int64_t* bounds = matrix.outerIndexPtr() + std::min(row, column);
  return std::lower_bound(rows + bounds[0], rows + bounds[1], std::max(row, column)) - rows;
}

}  // namespace

struct SymmetricSolver::State {
  Matrix matrix;
  std::vector<std::int64_t> slots;  // for each entry of the pattern
  Factorisation factors;
  std::vector<double> inverse_diagonal;  // in the factors' order
  std::vector<double> inverse_lower;     // laid out as the lower factor is
};

SymmetricSolver::SymmetricSolver(std::uint32_t size, std::span<const Entry> pattern)
    : state_(std::make_unique<State>()) {
  std::vector<Eigen::Triplet<double, std::int64_t>> positions;
  positions.reserve(pattern.size());
  for (const Entry& entry : pattern) {
    positions.emplace_back(std::max(entry.row, entry.column), std::min(entry.row, entry.column), 1);
  }
  state_->matrix.resize(size, size);
  state_->matrix.setFromTriplets(positions.begin(), positions.end());
  for (const Entry& entry : pattern) state_->slots.push_back(slot_of(state_->matrix, entry.row, entry.column));
  state_->factors.analyzePattern(state_->matrix);
}

SymmetricSolver::~SymmetricSolver() = default;

double SymmetricSolver::work() const { return state_->factors.work(); }

bool SymmetricSolver::factor(std::span<const Entry> entries) {
  state_->matrix.coeffs().setZero();
  for (std::size_t i = 0; i < entries.size(); ++i) state_->matrix.valuePtr()[state_->slots[i]] += entries[i].value;
  state_->factors.factorize(state_->matrix);
  return state_->factors.info() == Eigen::Success;
}

std::vector<double> SymmetricSolver::solve(std::span<const double> right_side) const {
  const Eigen::VectorXd solution =
      state_->factors.solve(Eigen::Map<const Eigen::VectorXd>(right_side.data(), state_->matrix.rows()));
  return {solution.begin(), solution.end()};
}

// Takahashi's recurrence: each column of the inverse follows from the same column of the factor and from later columns
// of the inverse, and needs those only where the factor is not zero.
void SymmetricSolver::invert() {
  const Matrix& lower = state_->factors.strictly_lower();
  const Eigen::VectorXd pivots = state_->factors.vectorD();
  const std::int64_t* starts = lower.outerIndexPtr();
  const std::int64_t* rows = lower.innerIndexPtr();
  const double* factor = lower.valuePtr();
  std::vector<double>& diagonal = state_->inverse_diagonal;
  std::vector<double>& inverse = state_->inverse_lower;
  diagonal.assign(lower.cols(), 0);
  inverse.assign(lower.nonZeros(), 0);

  for (std::int64_t column = lower.cols(); column-- > 0;) {
    const std::int64_t end = starts[column + 1];
    diagonal[column] = 1 / pivots[column];
    for (std::int64_t first = starts[column]; first < end; ++first) {
      inverse[first] -= diagonal[rows[first]] * factor[first];
      std::int64_t shared = starts[rows[first]];
      for (std::int64_t second = first + 1; second < end; ++second) {
        while (rows[shared] != rows[second]) ++shared;
        inverse[first] -= inverse[shared] * factor[second];
        inverse[second] -= inverse[shared] * factor[first];
      }
      diagonal[column] -= inverse[first] * factor[first];
    }
  }
}

double SymmetricSolver::inverse_at(std::uint32_t row, std::uint32_t column) const {
  const auto& moved = state_->factors.permutationP().indices();
  if (row == column) return state_->inverse_diagonal[moved[row]];
  return state_->inverse_lower[slot_of(state_->factors.strictly_lower(), moved[row], moved[column])];
}

}  // namespace cfgprof
