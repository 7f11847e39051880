"""The batch commands: replay, agent runs, evaluation, fidelity and agreement."""
