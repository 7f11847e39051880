"""The inferred machine state: the initial and current value of each attribute, and the steps that show it."""
