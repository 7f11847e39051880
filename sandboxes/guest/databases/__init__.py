"""Real database servers and SQLite files. These modules are imported only for a sandbox that has one."""
