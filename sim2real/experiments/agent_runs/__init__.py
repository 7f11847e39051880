"""Run an agent on cases in emulated, real or hybrid environments, and score the episodes."""
