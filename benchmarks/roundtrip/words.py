"""The names and texts that machines are made of."""

from random import Random

USERS = ["maria", "deploy", "tomasz", "ubuntu", "ines", "kofi", "dev", "j.chen"]
COLLEAGUES = ["priya", "olek", "samira", "bruno", "yuki", "intern2"]
GROUPS = ["analysts", "release", "finance", "ops-team", "lab"]
TOPICS = [
    *["invoices", "reports", "uploads", "exports", "drafts", "metrics", "billing", "photos", "survey", "staging"],
    *["old stuff", "Q3 review", "site.v2", "app-data", "build_out", "Downloads", "client.files", "nightly"],
]
STEMS = [
    *["notes", "budget", "access", "error", "orders", "summary", "todo", "customers", "draft_v2", "README", "worker"],
    *[
        "meeting notes",
        "final copy (2)",
        "app.prod",
        "db.2023-11-04",
        "v1.2.0",
        "IMG_0412",
        "résumé",
        "2024",
        "q1-plan",
    ],
]
TEXT_SUFFIXES = [".txt", ".log", ".csv", ".conf", ".md"]
BULK_SUFFIXES = [".iso", ".mp4", ".bak", ".img", ".dump", ".bin"]
WORDS = [
    *["amber", "basil", "cedar", "delta", "ember", "fjord", "grove", "heron", "indigo", "juniper", "kelp", "lotus"],
    *["maple", "nickel", "otter", "pearl", "quartz", "raven", "sable", "tulip", "umber", "violet", "willow", "zinc"],
]
DAEMONS = ["syncd", "reportd", "thumbgen", "mailrelay", "indexer", "queue-runner", "metricsd", "cachesrv"]
PACKAGES = ["htop", "ncdu", "nginx-light", "redis-tools", "backup-agent", "libfoo2", "tmux", "python2.7"]
HOSTS = ["files.example.com", "api.example.org", "mirror.example.net", "status.acme.test"]


def generate_line(rng: Random, suffix: str, word: str) -> str:
    """One line, in the style of a file with this suffix, that holds `word`."""
    number = rng.randint(1, 9000)
    match suffix:
        case ".log":
            return f"2024-03-{rng.randint(10, 28)} {rng.choice(['INFO', 'WARN', 'ERROR'])} job {word} took {number}ms"
        case ".csv":
            return f"{number},{word},{rng.choice(['open', 'paid', 'late'])}"
        case ".conf":
            return f"{word}_limit = {number}"
    return rng.choice([f"- ask about {word}", f"Order {number} boxes of {word}.", f"TODO: rename {word} ({number})"])
