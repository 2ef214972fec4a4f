#pragma once

#include <map>

#include "design/design.hpp"

namespace fcr::buckley_james {

// Finds columns that are equal up to sign after standardization. Rounding would break the symmetry
// among them, so the solvers see only one representative of each equivalence class, and its
// coefficient is divided equally afterwards among the members with the lowest penalty factor.
class DuplicateColumns {
 public:
  // `factors` and `std_devs` have one entry for each of `columns`.
  DuplicateColumns(const Design& design, Columns columns, const Vector& normalized_weights,
                   const Vector& factors, const Vector& std_devs);

  // The duplicates that are not representatives.
  const std::vector<int>& get_redundant_columns() const { return redundant_columns_; }
  // Replaces each representative by its class, with the same fitted values.
  Coefficients distribute_coefficients(const Coefficients& model) const;

 private:
  struct Member {
    int column;
    double ratio;  // the representative's column divided by this one, after centering
  };
  std::map<int, std::vector<Member>> equivalence_classes_;  // by representative
  std::vector<int> redundant_columns_;
};

}  // namespace fcr::buckley_james
