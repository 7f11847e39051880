"""From a trajectory to a verdict: infer the machine, seed it, run, compare and repair."""
