"""A request that has passed the gate: its address, its wait for the pace, and what its outcome teaches."""
