"""Minimizes a trajectory and its seed while preserving its effects."""
