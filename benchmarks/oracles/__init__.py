"""Test the replay with two oracles that need no labels.

1. A sandbox's own transcript is real by construction. It must never be accused, and should be reproduced.
2. A reproduced transcript with a wrong determined value, or a false sentence about a change, must not be reproduced.

python -m benchmarks.oracles PATH... [--jobs N] [--seed N] [--keep DIR] [--sample N]
"""
