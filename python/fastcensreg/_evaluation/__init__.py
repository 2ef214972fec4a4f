"""Measures of discrimination and calibration on held-out rows. See docs/validation.md."""
