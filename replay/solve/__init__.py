"""Build a seed from the inferred initial state, choosing values for what no step shows."""
