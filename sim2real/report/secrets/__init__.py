"""Masks credentials in text that people read or share.

A secret is detected by its format (`ghp_...`) or by its context (`DB_PASSWORD=`, a password column, the content of
`token.txt`), and is then masked wherever it recurs. The cost is linear in the length of the text.
"""

from sim2real.report.secrets.masker import Masker, mask, mask_model

__all__ = ["Masker", "mask", "mask_model"]
