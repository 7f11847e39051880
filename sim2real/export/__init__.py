"""Exports a failure as a directory that runs without sim2real."""
