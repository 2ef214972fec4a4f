#include "linalg/outer_products.hpp"

#include "support.hpp"

namespace fcr::tests {
namespace {

TEST_CASE("compute_outer_product_sum equals the product with the transpose") {
  for (const Index vector_count : {1, 8, 17}) {
    const Matrix vectors = make_random_matrix(19, vector_count, 15);
    check_close(compute_outer_product_sum(vectors), multiply_matrices(vectors, vectors.transpose()),
                1e-14);
  }
  CHECK(compute_outer_product_sum(Matrix(0, 3)).size() == 0);
}

}  // namespace
}  // namespace fcr::tests
