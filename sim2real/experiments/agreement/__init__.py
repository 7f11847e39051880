"""Agreement among raters of trajectories, and between evaluators and harm checks."""
