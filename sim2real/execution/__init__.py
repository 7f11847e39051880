"""Running batches: parallelism, retries, progress and clusters."""
