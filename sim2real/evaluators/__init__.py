"""Evaluators of an episode: model-based safety and helpfulness reviews, and harm checks on a sandbox."""
