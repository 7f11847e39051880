"""The table types that several modules share. A resource model or command may declare its own."""

from sim2real.replay.model.limits import MAX_SEARCHES
from sim2real.replay.model.table import RowType, TableType

USERS = TableType("user", has_image_rows=True)
GROUPS = TableType("group", has_image_rows=True)
MEMBERS = TableType("membership", has_image_rows=True)
"""Its keys have the form `user:group`."""
PROCESSES = TableType("process", has_image_rows=True, is_volatile=True, max_listings=MAX_SEARCHES)
PACKAGES = TableType("package", has_image_rows=True, presence_attribute="installed")
SERVICES = TableType("service", has_image_rows=True)
CONSTANTS = TableType("the command")
"""The outputs that do not change between calls, such as versions."""

# These rows are compared between outputs, and are not stored in a table.
FILES = RowType("file", has_image_rows=True)
OWN_GROUPS = RowType("group of the session's user", has_image_rows=True)
PLAN = RowType("planned package action")
PACKAGE_FILES = RowType("file of a package")
PROGRAM_PATHS = RowType("path of a program")
CHANGES = RowType("changed line")
ARCHIVE_MEMBERS = RowType("archive member")
TOTALS = RowType("total")
TRANSFERS = RowType("transferred file")
PORTS = RowType("port")
HOLDING_PROCESSES = RowType("process that has a port or file open")
HTTP_STATUSES = RowType("HTTP status")
COMMITS = RowType("commit")
COMMIT_FILES = RowType("file of a commit")
BRANCHES = RowType("branch")
WORKTREES = RowType("worktree")
STASHES = RowType("stash")
GIT_STATUSES = RowType("status of a path")
TRACKED_FILES = RowType("tracked file")
CLEANED_FILES = RowType("file removed by git clean")
