"""Confidence intervals, proportions and Cohen's kappa."""
