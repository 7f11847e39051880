"""The clients of PostgreSQL, MariaDB and Redis."""

from sim2real.replay.commands.databases import mariadb, postgresql, redis

__all__ = ["mariadb", "postgresql", "redis"]
