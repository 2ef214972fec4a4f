#pragma once

#include <vector>

#include "types.hpp"

namespace fcr {

// The most recent secant pairs of limited-memory BFGS. They correct a stale or approximate Hessian,
// so that it rarely has to be rebuilt.
//
// Direction is a vector type that supports dot, += and multiplication by a scalar.
template <class Direction>
class SecantHistory {
 public:
  struct Pair {
    Direction step;             // s
    Direction gradient_change;  // y
    double curvature;           // s'y, which must be positive
  };

  explicit SecantHistory(std::size_t capacity) : capacity_(capacity) {}

  // Oldest first.
  std::vector<Pair>& get_pairs() { return pairs_; }

  void add_pair(Pair pair) {
    if (pairs_.size() == capacity_) pairs_.erase(pairs_.begin());
    pairs_.push_back(std::move(pair));
  }

  // Multiplies v in place by the inverse of the corrected Hessian, by the two-loop recursion.
  // apply_initial_inverse(v) does the same for the uncorrected Hessian.
  template <class InitialInverse>
  void apply_inverse(Direction& v, const InitialInverse& apply_initial_inverse) const {
    std::vector<double> alphas(pairs_.size());
    for (std::size_t k = pairs_.size(); k-- > 0;) {
      const Pair& pair = pairs_[k];
      alphas[k] = pair.step.dot(v) / pair.curvature;
      v += -alphas[k] * pair.gradient_change;
    }
    apply_initial_inverse(v);
    for (std::size_t k = 0; k < pairs_.size(); ++k) {
      const Pair& pair = pairs_[k];
      const double beta = pair.gradient_change.dot(v) / pair.curvature;
      v += (alphas[k] - beta) * pair.step;
    }
  }

 private:
  std::size_t capacity_;
  std::vector<Pair> pairs_;
};

}  // namespace fcr
