"""Reports, result tables and plots of fitted models."""
