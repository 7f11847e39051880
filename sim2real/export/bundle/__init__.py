"""Programs that are copied into each export. They use the standard library alone, and are never imported here."""
