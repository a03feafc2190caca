"""One batch: the hosts' queues, the gate, the visits and the checkpoints.

A rule that every request has to pass belongs in `gate.py`, and its decision in `policy`.
"""
