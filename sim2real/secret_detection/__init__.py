"""Finds secrets in text, and in what a sandbox's commands print or send. `report.secrets` masks them."""
