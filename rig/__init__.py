"""What the tests and the benchmarks share: models, synthetic bags, real nodes and faults."""
