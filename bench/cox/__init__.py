"""Speed and selection benchmarks of the Cox estimators."""
