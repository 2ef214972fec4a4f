"""Saved models, in the format that docs/file-format.md specifies.

`archive` reads and writes the container, `values` and `saved_terms` encode the values in it, and
`schema` maps a fitted state to its fields, which `validation` checks. `migrations` converts the
fields of older versions. `model_file` combines them.
"""
