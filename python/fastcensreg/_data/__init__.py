"""Validation of user input, and its conversion to what the solvers read.

X passes through four stages in one direction. Each returns an immutable value.

1. `read` converts any container to a `Table` of typed columns.
2. `checks` raises an error for a table that is invalid or ambiguous.
3. `terms` builds the `TermSet`, and the matrix of its model columns.
4. `matrix.make_design` standardises that matrix as the core's `Design`.

`covariates` runs the stages for a fit. `linear_predictor` runs the first three for a prediction.
"""
