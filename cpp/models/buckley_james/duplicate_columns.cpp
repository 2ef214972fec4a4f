#include "models/buckley_james/duplicate_columns.hpp"

#include <algorithm>
#include <cmath>

#include "path/batched_gradient.hpp"
#include "survival/radix_sorter.hpp"

namespace fcr::buckley_james {
namespace {

// Distinct columns agree this closely on two random projections with negligible probability.
constexpr double kProjectionTolerance = 1e-10;

// Two pseudo-random vectors that sum to 0, and vanish on the rows of weight 0.
Matrix make_projection_vectors(const Vector& normalized_weights) {
  Matrix vectors(normalized_weights.size(), 2);
  std::uint64_t state = 1;
  for (double& entry : vectors.reshaped()) {
    state = state * 6364136223846793005u + 1442695040888963407u;  // Knuth's MMIX generator
    entry = static_cast<std::int64_t>(state) * 0x1p-63;
  }
  vectors.array().colwise() *= normalized_weights.array().sqrt().eval();
  for (auto vector : vectors.colwise()) vector -= vector.sum() * normalized_weights;
  return vectors;
}

// Row k holds the products of standardized column columns[k] with those vectors.
Matrix compute_projections(const Design& design, Columns columns, const Vector& normalized_weights,
                           const Vector& std_devs) {
  const Matrix vectors = make_projection_vectors(normalized_weights);
  Matrix projections(columns.size(), 2);
  if (should_batch_fits(design)) {
    // One pass over X is faster than two if X does not fit in the cache.
    const LaneBuffer<double> products(std::ssize(columns), 2);
    design.multiply(Product<double>{columns, true, pack_into_lanes<double>(vectors), products});
    for (const int k : {0, 1}) projections.col(k) = products.get_vector(k);
  } else {
    for (const int k : {0, 1})
      projections.col(k) = design.multiply_transposed(columns, vectors.col(k));
  }
  return (std_devs.array() > 0).select(std_devs.cwiseInverse(), 0).asDiagonal() * projections;
}

double get_projection_sign(const Matrix& projections, int index) {
  return std::copysign(1.0, projections(index, 0));
}

// Returns each set of two or more rows of `projections` that are equal up to sign. Sorting by the
// magnitude of the first projection makes them adjacent, and the second one confirms a match.
std::vector<std::vector<int>> find_equivalence_classes(const Matrix& projections,
                                                       const Vector& std_devs) {
  const Vector magnitudes = projections.col(0).cwiseAbs();
  const auto get_second_projection = [&](int index) {
    return get_projection_sign(projections, index) * projections(index, 1);
  };
  RadixSorter sorter;
  const auto order = sorter.compute_order(magnitudes);
  Flags is_available = std_devs.array() != 0;
  std::vector<std::vector<int>> classes;
  std::vector<int> members;
  for (std::size_t rank = 0; rank < order.size(); ++rank) {
    const int first = order[rank];
    if (!is_available[first]) continue;
    members.assign(1, first);
    for (std::size_t next_rank = rank + 1; next_rank < order.size(); ++next_rank) {
      const int other = order[next_rank];
      if (magnitudes[other] - magnitudes[first] > kProjectionTolerance) break;
      const double difference = get_second_projection(first) - get_second_projection(other);
      if (!is_available[other] || std::abs(difference) > kProjectionTolerance) continue;
      is_available[other] = false;
      members.push_back(other);
    }
    if (members.size() > 1) classes.push_back(members);
  }
  return classes;
}

}  // namespace

DuplicateColumns::DuplicateColumns(const Design& design, Columns columns,
                                   const Vector& normalized_weights, const Vector& factors,
                                   const Vector& std_devs) {
  const Matrix projections = compute_projections(design, columns, normalized_weights, std_devs);
  for (std::vector<int>& members : find_equivalence_classes(projections, std_devs)) {
    std::ranges::sort(members, {}, [&](int index) { return std::pair(factors[index], index); });
    const int representative = members.front();
    for (const int member : members) {
      if (member != representative) redundant_columns_.push_back(columns[member]);
      if (factors[member] != factors[representative]) continue;
      const double sign = get_projection_sign(projections, member) *
                          get_projection_sign(projections, representative);
      const double ratio = sign * std_devs[representative] / std_devs[member];
      equivalence_classes_[columns[representative]].push_back({columns[member], ratio});
    }
  }
}

Coefficients DuplicateColumns::distribute_coefficients(const Coefficients& model) const {
  std::vector<int> columns;
  std::vector<double> values;
  for (Index k = 0; k < model.values.size(); ++k) {
    const auto entry = equivalence_classes_.find(model.columns[k]);
    if (entry == equivalence_classes_.end()) {
      columns.push_back(model.columns[k]);
      values.push_back(model.values[k]);
      continue;
    }
    const std::vector<Member>& members = entry->second;
    for (const Member& member : members) {
      columns.push_back(member.column);
      values.push_back(member.ratio * model.values[k] / members.size());
    }
  }
  return {std::move(columns), as_vector(values)};
}

}  // namespace fcr::buckley_james
