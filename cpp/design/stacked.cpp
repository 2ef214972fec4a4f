// The design whose columns come from several other designs, such as covariates and genotypes.

#include <algorithm>

#include "design/design.hpp"

namespace fcr {
namespace {

// A transposed product processes this many columns at a time, which bounds its temporary memory.
constexpr Index kColumnsPerBatch = 6144;

// Design::multiply or Design::multiply_single.
template <class Real>
using MultiplyMethod = void (Design::*)(const Product<Real>&) const;

// The columns of a product that belong to one part.
struct PartColumns {
  std::vector<int> columns;    // indices in the part
  std::vector<int> positions;  // indices in Product::columns
};

// Allocates lanes with the width and group count of `layout`.
template <class Real>
LaneBuffer<Real> allocate_lanes_like(Lanes<Real> layout, Index length) {
  return {length, layout.width, layout.group_count};
}

// Returns rows positions[0], positions[1], ... of `source`.
template <class Real>
LaneBuffer<Real> gather_lane_rows(Lanes<const Real> source, std::span<const int> positions) {
  LaneBuffer<Real> rows(std::ssize(positions), source.width, source.group_count);
  for (Index group = 0; group < rows.group_count; ++group) {
    for (Index k = 0; k < rows.length; ++k) {
      std::copy_n(source.get_row(group, positions[k]), rows.width, rows.get_row(group, k));
    }
  }
  return rows;
}

// Copies row k of `rows` to row positions[k] of `destination`.
template <class Real>
void scatter_lane_rows(Lanes<Real> rows, const int* positions, Lanes<Real> destination) {
  for (Index group = 0; group < rows.group_count; ++group) {
    for (Index k = 0; k < rows.length; ++k) {
      std::copy_n(rows.get_row(group, k), rows.width, destination.get_row(group, positions[k]));
    }
  }
}

class StackedDesign final : public Design {
 public:
  StackedDesign(std::vector<std::shared_ptr<const Design>> parts, const IntVector& column_order)
      : Design(parts[0]->get_row_count(), column_order.size()), parts_(std::move(parts)) {
    std::vector<ColumnSource> concatenated;
    for (int part = 0; part < std::ssize(parts_); ++part) {
      const Index column_count = parts_[part]->get_column_count();
      for (int j = 0; j < column_count; ++j) concatenated.push_back({part, j});
      stored_value_count_ += parts_[part]->get_column_cost() * column_count;
    }
    for (int j = 0; j < get_column_count(); ++j) {
      const ColumnSource source = concatenated[column_order[j]];
      sources_.push_back(source);
      centers_[j] = parts_[source.part]->get_centers()[source.column];
      scales_[j] = parts_[source.part]->get_scales()[source.column];
    }
    share_weights_with(*parts_[0]);
  }

  void multiply(const Product<float>& product) const override {
    multiply_parts(product, &Design::multiply);
  }

  void multiply(const Product<double>& product) const override {
    multiply_parts(product, &Design::multiply);
  }

  void multiply_single(const Product<double>& product) const override {
    multiply_parts(product, &Design::multiply_single);
  }

  double get_value(Index row, int column) const override {
    const ColumnSource source = sources_[column];
    return parts_[source.part]->get_value(row, source.column);
  }

  double sum_weights_outside(int column, Band band, const Vector& weights,
                             double limit) const override {
    const ColumnSource source = sources_[column];
    return parts_[source.part]->sum_weights_outside(source.column, band, weights, limit);
  }

  double get_rounding_bound(int column) const override {
    const ColumnSource source = sources_[column];
    return parts_[source.part]->get_rounding_bound(source.column);
  }

  double get_column_cost() const override { return stored_value_count_ / get_column_count(); }

  std::shared_ptr<const Design> make_float32_view() const override {
    auto view = std::make_shared<StackedDesign>(*this);
    for (auto& part : view->parts_) part = part->make_float32_view();
    view->is_float32_view_ = true;
    return view;
  }

 private:
  struct ColumnSource {
    int part;
    int column;
  };

  PartColumns select_part_columns(int part, Columns columns) const {
    PartColumns selection;
    for (int position = 0; position < std::ssize(columns); ++position) {
      const ColumnSource source = sources_[columns[position]];
      if (source.part != part) continue;
      selection.columns.push_back(source.column);
      selection.positions.push_back(position);
    }
    return selection;
  }

  template <class Real>
  void multiply_parts(const Product<Real>& product, MultiplyMethod<Real> method) const {
    if (!is_float32_view_) record_column_reads(product.columns);
    if (product.is_transposed) {
      for (int part = 0; part < std::ssize(parts_); ++part) {
        compute_part_dot_products(part, product, method);
      }
    } else {
      sum_part_products(product, method);
    }
  }

  // Writes the rows of a transposed product's outputs that belong to `part`.
  template <class Real>
  void compute_part_dot_products(int part, const Product<Real>& product,
                                 MultiplyMethod<Real> method) const {
    const Design& design = *parts_[part];
    const PartColumns selection = select_part_columns(part, product.columns);
    const Index column_count = std::ssize(selection.columns);
    for (Index first = 0; first < column_count; first += kColumnsPerBatch) {
      const Index count = std::min(kColumnsPerBatch, column_count - first);
      const LaneBuffer<Real> sums = allocate_lanes_like(product.out, count);
      LaneBuffer<Real> squares;
      if (product.squares.data) squares = allocate_lanes_like(product.out, count);
      const Columns batch = Columns(selection.columns).subspan(first, count);
      (design.*method)({batch, true, product.in, sums, squares});
      scatter_lane_rows(sums, &selection.positions[first], product.out);
      if (squares.data) scatter_lane_rows(squares, &selection.positions[first], product.squares);
    }
  }

  // The first part that has columns writes product.out, and each later one adds to it.
  template <class Real>
  void sum_part_products(const Product<Real>& product, MultiplyMethod<Real> method) const {
    bool is_initialized = false;
    for (int part = 0; part < std::ssize(parts_); ++part) {
      const Design& design = *parts_[part];
      const PartColumns selection = select_part_columns(part, product.columns);
      if (selection.columns.empty()) continue;
      const LaneBuffer<Real> coef = gather_lane_rows(product.in, selection.positions);
      if (is_initialized) {
        const LaneBuffer<Real> terms = allocate_lanes_like(product.out, product.out.length);
        (design.*method)({selection.columns, false, coef, terms});
        const Index element_count = terms.group_count * terms.get_group_size();
        for (Index k = 0; k < element_count; ++k) product.out.data[k] += terms.data[k];
      } else {
        (design.*method)({selection.columns, false, coef, product.out});
        is_initialized = true;
      }
    }
    if (!is_initialized) product.out.set_zero();
  }

  std::vector<std::shared_ptr<const Design>> parts_;
  std::vector<ColumnSource> sources_;  // by column
  double stored_value_count_ = 0;
  bool is_float32_view_ = false;
};

}  // namespace

std::shared_ptr<Design> make_stacked_design(std::vector<std::shared_ptr<const Design>> parts,
                                            const IntVector& column_order) {
  return std::make_shared<StackedDesign>(std::move(parts), column_order);
}

}  // namespace fcr
