"""Stand-in programs. Seeding copies each into the sandbox, where it runs on its own."""
