"""The pydantic models that every other package shares, and their field validators."""
