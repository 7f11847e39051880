"""Sandboxes on EC2: one fresh Ubuntu instance each, driven over SSH."""
