#pragma once

#include "design/design.hpp"
#include "models/buckley_james/weighted_response.hpp"

namespace fcr::buckley_james {

// The rows of a refit, followed by the pseudo-observations that keep its estimates finite.
//
// A combination of columns has no finite estimate if it changes only rows that are censored on one
// side, as for a level without events. Each of those rows is then repeated as an exact observation
// at its bound, with half its leverage in such combinations as the count. So the level gets half an
// event, which is what Firth's (1993) correction adds in an exponential model.
struct RefitSample {
  // `columns` must be linearly independent. `row_counts` are the frequency weights, or else 1 for
  // each row of positive weight.
  RefitSample(const Design& source, Columns columns, VectorIn row_lower, VectorIn row_upper,
              VectorIn row_weights, VectorIn row_counts);
  RefitSample(const RefitSample&) = delete;

  Index row_count;               // without the pseudo-observations
  std::vector<int> source_rows;  // the row of `source` that has each row's covariates
  Matrix z;                      // the standardised `columns`
  Vector lower;
  Vector upper;
  Vector weights;
  Vector observation_counts;
  std::shared_ptr<const Design> design;  // a view of z

 private:
  void append_pseudo_observations(const Vector& leverages, const Vector& values,
                                  double observation_weight);
};

}  // namespace fcr::buckley_james
