"""What the store holds, as Dagster's events. Whoever runs or notices a round reports it through `Reporter`."""
