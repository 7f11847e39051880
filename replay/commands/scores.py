"""The scale on which a command scores a line as its own output. Segmentation maximizes the sum of these scores."""

FORBIDDEN = -3.0
"""The command prints fixed text, and this is not part of it."""
RULED_OUT = -2.0
"""A filter cannot let the line through."""
UNEXPECTED = -0.5
"""The command prints nothing."""
NO_MATCH = 0.0
VERY_UNLIKELY = 0.05
UNLIKELY = 0.1
WRONG_LAYOUT = 0.15
WEAK = 0.2
UNMODELED = 0.25
"""Any line, for a program whose output has no known form."""
POSSIBLE = 0.3
FILE_TEXT = 0.35
"""Any line, for a command that prints a file's text."""
PLAUSIBLE = 0.4
"""A score above this one means that the line has a form that the command's module parses."""
SUGGESTIVE = 0.5
FAIR = 0.6
PROBABLE = 0.7
LIKELY = 0.8
VERY_LIKELY = 0.9
RECOGNIZED = 1.0
"""From this score up, the line is clearly the command's."""
SPECIFIC = 1.2
DISTINCTIVE = 1.5
NAMES_OPERAND = 2.0
EXPECTED = 3.0
"""Earlier steps predict this very line."""
MATCHES_TEMPLATE = 5.0
MATCHES_LITERAL = 10.0
