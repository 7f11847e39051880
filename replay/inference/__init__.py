"""Walks a trajectory, and records what each step needed, printed and changed."""
