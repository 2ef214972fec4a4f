"""Speed and selection benchmarks of BuckleyJamesBAR."""
