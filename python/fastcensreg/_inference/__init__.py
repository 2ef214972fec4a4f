"""Inference from the unpenalised refit of a model's selected columns. See docs/inference.md."""
