"""Parses bug reports: prose, code blocks with no prompt, and screens of coding agents."""
