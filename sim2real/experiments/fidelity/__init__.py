"""Measure emulator fidelity: give the same seed and commands to an emulator and a sandbox, and compare each step."""
