"""A simulated GitHub and a scripted model, for the demo, the tests and the benchmarks."""
