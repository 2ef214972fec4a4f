"""The libraries that the Cox benchmarks compare against: one script each, and their adapters."""
