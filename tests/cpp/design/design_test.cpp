#include "design/design.hpp"

#include "design/fixtures.hpp"
#include "runtime/job.hpp"

namespace fcr::tests {
namespace {

// 19 vectors fill more than one lane group in either precision.
void check_all_precisions(const Design& design, const Matrix& z, const std::vector<int>& columns) {
  for (const Index vector_count : {1, 19}) {
    check_products<double>(design, z, columns, vector_count, 1e-11);
    check_products<float>(design, z, columns, vector_count, 1e-5);
  }
  check_products<float>(*design.make_float32_view(), z, columns, 3, 1e-5);
}

TEST_CASE("dense and sparse products equal those of the standardized matrix") {
  for (const auto& [row_count, column_count] : {std::pair(7, 5), {1100, 14}, {29, 530}}) {
    const RealMatrixFixture fixture(row_count, column_count);
    std::vector<int> alternate_columns;
    for (int j = column_count - 1; j >= 0; j -= 2) alternate_columns.push_back(j);
    for (const auto& design : fixture.designs) {
      check_all_precisions(*design, fixture.z, make_index_range(column_count));
      check_all_precisions(*design, fixture.z, alternate_columns);
    }
  }
}

TEST_CASE("genotype and stacked products equal those of the mean-imputed matrix") {
  constexpr Index kRowCount = 1103;
  constexpr Index kGenotypeCount = 15;
  constexpr Index kCovariateCount = 4;
  constexpr Index kStackedCount = kGenotypeCount + kCovariateCount;
  const RealMatrixFixture covariates(kRowCount, kCovariateCount);
  const GenotypeFixture genotypes(kGenotypeCount, covariates.weights);
  const IntVector reverse_order = IntVector::LinSpaced(kStackedCount, kStackedCount - 1, 0);
  Matrix concatenated(kRowCount, kStackedCount);
  concatenated.leftCols(kGenotypeCount) = genotypes.z;
  concatenated.rightCols(kCovariateCount) = covariates.z;
  const Matrix stacked_z = concatenated.rowwise().reverse();

  for (const auto& design : genotypes.designs) {
    check_all_precisions(*design, genotypes.z, make_index_range(kGenotypeCount));
    check_all_precisions(*design, genotypes.z, {9, 0, 14});
    const auto stacked = make_stacked_design({design, covariates.designs.back()}, reverse_order);
    check_all_precisions(*stacked, stacked_z, make_index_range(kStackedCount));
    check_all_precisions(*stacked, stacked_z, {9, 0, 14});
  }
}

TEST_CASE("a scale is 0 for a constant column, and NaN if its variance is not representable") {
  Matrix x = make_random_matrix(20, 5, 7);
  x.col(1).setConstant(0.1);
  x(5, 2) = kInfinity;
  x.col(3) *= 1e200;
  x.col(4) *= 1e-200;
  const Vector weights = Vector::Ones(20);
  const Vector scales = make_dense_design(x.data(), 20, 5, 1, 20, weights)->get_scales();
  CHECK(std::abs(scales[0] - compute_weighted_std_dev(x.col(0), weights)) < 1e-14);
  CHECK(scales[1] == 0);
  CHECK(scales.tail(3).array().isNaN().all());
}

void check_weights_outside_bands(const Design& design, const Matrix& z) {
  const Vector& weights = design.get_normalized_weights();
  for (int j = 0; j < z.cols(); ++j) {
    const double scale = design.get_scales()[j];
    if (scale == 0) continue;
    for (const double half_width : {0.25, 1.5}) {
      const Band band{design.get_centers()[j], half_width * scale};
      const double expected = (z.col(j).array().abs() > half_width).select(weights, 0).sum();
      CHECK(std::abs(design.sum_weights_outside(j, band, weights, 2) - expected) < 1e-12);
      CHECK(design.sum_weights_outside(j, band, weights, expected / 2) >= expected / 2);
    }
  }
}

TEST_CASE("sum_weights_outside matches its definition in every storage") {
  const RealMatrixFixture covariates(203, 6);
  const GenotypeFixture genotypes(15, covariates.weights);
  for (const auto& design : covariates.designs) check_weights_outside_bands(*design, covariates.z);
  for (const auto& design : genotypes.designs) check_weights_outside_bands(*design, genotypes.z);
}

TEST_CASE("compute_std_devs uses the given weights") {
  constexpr Index kColumnCount = 6;
  const RealMatrixFixture fixture(200, kColumnCount);
  // The indicator column is constant under these weights.
  const Vector fold_weights = (fixture.x.col(0).array() == 0).select(fixture.weights, 0);
  for (const auto& design : fixture.designs) {
    const Matrix std_devs = design->compute_std_devs(1, [&](Index) { return fold_weights; });
    CHECK(std_devs(0) == 0);
    CHECK(std_devs(1) == 0);
    for (Index j = 2; j < kColumnCount; ++j) {
      const double expected = compute_weighted_std_dev(fixture.z.col(j), fold_weights);
      CHECK(std::abs(std_devs(j) - expected) < 1e-11);
    }
  }
}

TEST_CASE("the error of a float32 product is within get_rounding_bound") {
  constexpr int kColumnCount = 15;
  const RealMatrixFixture fixture(5000, kColumnCount);
  // All terms of the product with column 0 are positive, so that rounding errors accumulate.
  const Vector v = fixture.weights.cwiseProduct(fixture.z.col(0));
  // sqrt(sum v^2 / w), where w = weights / sum(weights) and z has unit variance under w.
  const double norm = fixture.weights.sum();
  const LaneBuffer<float> out(kColumnCount, 1);
  for (const auto& design : fixture.designs) {
    design->multiply(
        Product<float>{make_index_range(kColumnCount), true, pack_into_lanes<float>(v), out});
    for (int j = 0; j < kColumnCount; ++j) {
      const double error = std::abs(out.get_row(0, j)[0] - fixture.z.col(j).dot(v));
      CHECK(error <= design->get_rounding_bound(j) * norm);
      CHECK(design->get_rounding_bound(j) < 2e-4);
    }
  }
}

TEST_CASE("a product is bitwise independent of the thread count, other lanes and other columns") {
  constexpr Index kRowCount = 1500;
  constexpr Index kColumnCount = 400;
  constexpr Index kVectorCount = 20;
  constexpr Index kComparedVector = 18;
  const RealMatrixFixture fixture(kRowCount, kColumnCount);
  const Matrix v = make_random_matrix(kRowCount, kVectorCount, 5);
  const std::vector<int> subset{7, 8, 399};
  for (const auto& design : fixture.designs) {
    const LaneBuffer<float> serial(std::ssize(subset), 1);
    design->multiply(
        Product<float>{subset, true, pack_into_lanes<float>(v.col(kComparedVector)), serial});

    const Job job(3, [](const Progress&) {});
    const LaneBuffer<float> parallel(kColumnCount, kVectorCount);
    design->multiply(
        Product<float>{make_index_range(kColumnCount), true, pack_into_lanes<float>(v), parallel});
    for (Index k = 0; k < std::ssize(subset); ++k) {
      CHECK(parallel.get_vector(kComparedVector)[subset[k]] == serial.get_vector(0)[k]);
    }
  }
}

}  // namespace
}  // namespace fcr::tests
