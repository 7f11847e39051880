"""Measures replay without labels: a recorded session must be reproduced, and a corrupted copy must be detected.

A random seed determines a machine and a session (`generate`). The session is recorded, and then run again in a second
sandbox whose state is mutated (`record`). One observation from the second sandbox replaces the original one, so real
tools printed it but it contradicts another step. This package does not depend on replay's internals.
"""
