"""Emulators: models or plug-ins that generate the results of tool calls without executing them."""
