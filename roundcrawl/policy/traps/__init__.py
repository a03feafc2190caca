"""The parts of a host that are not worth their requests: endless patterns, and those that yield nothing."""
