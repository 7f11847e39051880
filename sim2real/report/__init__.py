"""Renders results for the terminal, and as HTML, Markdown, CSV and JUnit reports."""
