"""Times a whole `sim2real replay` of 20 trajectories beside the loops that one would write without it.

    python -m benchmarks.batch [ROUNDS]

Every runner is a process of its own, timed from its start to its exit, on the same engine and image.
"""
