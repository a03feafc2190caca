"""What the benchmarks share: grown stores, probes, trials, and the crawler that they compare with."""
