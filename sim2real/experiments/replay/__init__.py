"""Replay or check a batch of trajectories, and summarize the verdicts."""
