"""Compares a trajectory with its run in a sandbox, and decides the verdict and the impact."""
