"""Parsers for bash syntax, words, options, patterns and output text. Nothing here runs a command."""
