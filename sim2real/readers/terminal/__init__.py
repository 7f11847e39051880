"""Parses a transcript: `screen` renders it, `session` splits it at prompts, and `steps` builds trajectories."""
