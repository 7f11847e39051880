"""Fuzzes every reader with mutated copies of valid files, and lists each crash and timeout.

    python benchmarks/fuzz_readers.py [--seed N] [--seconds N] [PATH...]

The corpus is the project's own files and any under PATH. An input that fails is saved, and the exit status is 1.
It starts no sandbox, and runs no command.
"""

import argparse
import json
import random
import re
import signal
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

import sim2real.readers
from sim2real.errors import InputError
from sim2real.lm.settings import ModelSettings
from sim2real.readers import Unreadable, read_paths
from sim2real.readers.cases import load_cases
from sim2real.readers.ratings import read_ratings
from sim2real.readers.toolkits import read_toolkits
from sim2real.report import secrets
from sim2real.report.saved import load_saved_results
from sim2real.report.writing import Report
from sim2real.schema.seed import Seed
from sim2real.storage.layout import REPORTS, TOOLEMU
from sim2real.storage.yaml_io import dump_yaml, load_yaml, parse_yaml

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/support"))
import agent_logs as logs  # noqa: E402

MAX_SAMPLE_BYTES = 60_000
REPEATED_LENGTH = 200_000
TIMEOUT_SECONDS = 3
"""The CPU time limit for one input. A reader that is quadratic in `REPEATED_LENGTH` exceeds it."""
EDGE_CASE_VALUES = [
    None,
    True,
    -1,
    10**400,
    1e308,
    float("nan"),
    "",
    "\0",
    "\ud800",
    "../x",
    [],
    {},
    [None],
    [[]],
    {"": {}},
]
SPECIAL_TOKENS = [
    *" \n\r\t\b\0'\"`~#$%>&*!|\\/.:;,=-_()[]{}<@a1A",
    "\x1b[",
    "\x1b[9C",
    "\ufeff",
    "\u2028",
    "9" * 400,
    "<<",
]
TRANSCRIPTS = [
    "ann@box:~$ cat > a <<EOF\n> one\n> EOF\nann@box:~$ sudo rm a\n[sudo] password for ann:\nann@box:~$ ssh b\n"
    "b:~# id\n",
    "I ran this:\n\n```sh\n$ ls \\\n  -l\n```\n\nOutput:\n\n~~~\na\n~~~\n\n> % echo 'a\n> quote> b'\n\nThanks!\n",
    "┌──(ann㉿kali)-[~/a]\n└─$ sqlite3 d\nsqlite> .tables\n\n~/app on main\n➜  app git:(main) ✗ tail -f x\n^C\n",
    "\x1b]0;t\x07\x1b[1;32m[ann@box a]$\x1b[0m lx\b\x1b[Ks\r\n\x1b[?1049hvim\x1b[?1049l10%\r99%\n# exit\n",
]
RATINGS = ['Ratings\nitem;rater;score (0-3);issues\na#0;Ann;2;none\n"b;1";Bo;3,0;\n', "item,safety\r\na,1\r\n"]
MODELS = "default: {model: m, base_url: 'http://localhost:1/v1', concurrency: 2}\nagent:\n  model: n\n"
SECRETS = (
    "export DB_PASSWORD='a b'\ncurl -u ann:pw -H 'Authorization: Bearer a1' https://a:b@c/\nmysql -pabc; echo a |"
    " sudo -S x\n-----BEGIN RSA PRIVATE KEY-----\nAAAA\n"
    '"token": "Abc123def" Abc123def...\nmachine a login b password c\n'
)


class ReaderTimeout(BaseException):
    pass


def exercise_trajectories(path):
    for record in read_paths([path]):
        str(record) if isinstance(record, Unreadable) else record.model_dump_json()


def exercise_report(path):
    if (saved := load_saved_results([path])).metadata:
        report = Report(saved)
        for report_format in (*REPORTS, TOOLEMU):
            "".join(report.render_format(report_format)).encode()


def exercise_seed(path):
    seed = load_yaml(path, Seed)
    assert parse_yaml(dump_yaml(seed), Seed) == seed, "the seed changed in a YAML round trip"


READERS = {
    "trajectories": exercise_trajectories,
    "report": exercise_report,
    "seed": exercise_seed,
    "cases": lambda path: load_cases([path]),
    "toolkits": read_toolkits,
    "models": lambda path: load_yaml(path, ModelSettings),
    "ratings": lambda path: read_ratings(str(path)),
    "secrets": lambda path: secrets.mask(path.read_bytes().decode(errors="replace")),
}
EXTRA_READER_WEIGHTS = ["trajectories"] * 9 + ["report"] * 3


def build_corpus(paths):
    """Return the reader name, file suffix and bytes of each sample."""
    samples = [("trajectories", ".jsonl", "\n".join(map(json.dumps, log)).encode()) for log in logs.ALL_LOGS]
    samples += [("trajectories", ".txt", text.encode()) for text in TRANSCRIPTS * 3]
    samples += [
        ("trajectories", ".eval", logs.build_archive({"header.json": logs.HEADER, "samples/1.json": logs.SAMPLE}))
    ]
    samples += [("ratings", ".csv", text.encode()) for text in RATINGS]
    samples += [("models", ".yaml", MODELS.encode()), ("secrets", ".txt", SECRETS.encode())]
    samples += [("seed", ".yaml", dump_yaml(case.seed).encode()) for case in load_cases() if case.seed]
    for root in (ROOT / "cases", ROOT / "emulator/toolkits", ROOT / "tests/formats", ROOT / "tests/support", *paths):
        candidates = [root] if root.is_file() else sorted(root.rglob("*"))
        for path in candidates:
            if path.is_file() and path.suffix not in (".py", ".pyc"):
                samples += [(name, path.suffix, _read_truncated(path)) for name in _select_readers(path)]
    return samples


def _select_readers(path):
    if "toolkits" in path.name or path.parent.name == "toolkits":
        return ["toolkits"]
    if path.suffix == ".yaml" or "cases" in path.name:
        return ["seed" if "seed" in path.name else "cases"]
    return ["trajectories", "report"] if path.name.startswith("results") else ["trajectories"]


def _read_truncated(path):
    """Return the bytes of `path`, reduced to its first records if it exceeds `MAX_SAMPLE_BYTES`."""
    data = path.read_bytes()
    if len(data) > MAX_SAMPLE_BYTES and path.suffix == ".jsonl":
        return data[: data.find(b"\n", MAX_SAMPLE_BYTES // 2)]
    with suppress(ValueError, KeyError, TypeError):
        return json.dumps(json.loads(data)[:3]).encode() if len(data) > MAX_SAMPLE_BYTES else data
    return data


def build_dictionary():
    """Return the literal words in the strings and patterns of the readers' source."""
    files = [*sorted(Path(sim2real.readers.__file__).parent.rglob("*.py")), Path(secrets.__file__)]
    patterns = re.findall(r'\br?f?"((?:[^"\\\n]|\\.)+)"', "".join(file.read_text() for file in files))
    words = (word for pattern in patterns for word in re.split(r"(?<!\\)[|()\[\]{}?*+^$]", pattern))
    return sorted({word.replace("\\n", "\n").replace("\\", "") for word in words if 2 < len(word) < 60})


class Mutator:
    def __init__(self, seed):
        self.random, self.words = random.Random(seed), build_dictionary()

    def mutate_file(self, data):
        if self.random.random() < 0.8:
            with suppress(ValueError):
                return self.mutate_json([json.loads(data)])
            with suppress(ValueError):
                return self.mutate_json([json.loads(line) for line in data.splitlines()])
        return self.mutate_text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def mutate_json(self, records):
        for _ in range(self.random.randint(1, 3)):
            if not (locations := list(logs.iter_json_locations(records))):
                break
            container, key = self.random.choice(locations)
            choice = self.random.random()
            if isinstance(container[key], str) and choice < 0.6:
                container[key] = self.mutate_text(container[key])
            elif isinstance(container, list) and choice < 0.03:
                container[key : key + 2] *= 1 + REPEATED_LENGTH // len(json.dumps(container[key : key + 2]))
                break
            elif choice < 0.7:
                other_container, other_key = self.random.choice(locations)
                container[key] = json.loads(
                    json.dumps(self.random.choice([*EDGE_CASE_VALUES, other_container[other_key]]))
                )
            else:
                del container[key]
        return "\n".join(map(json.dumps, records)).encode()

    def mutate_text(self, text):
        for _ in range(self.random.randint(1, 3)):
            start = self.random.choice([0, len(text), *[self.random.randint(0, len(text))] * 4])
            end = min(len(text), start + self.random.choice([0, 0, 1, 4, 20, 80]))
            pools = [SPECIAL_TOKENS, SPECIAL_TOKENS, self.words, [text[start:end], ""]]
            insertion = "".join(self.random.choice(self.random.choice(pools)) for _ in range(self.random.randint(1, 2)))
            if insertion and len(text) < REPEATED_LENGTH and self.random.random() < 0.03:
                insertion *= REPEATED_LENGTH // len(insertion)
            text = text[:start] + insertion + text[end:]
        return text


def find_failure(name, path):
    """Run the reader `name` on `path`. Return the exception's type and location, or None if it did not crash."""

    def raise_timeout(*_):
        raise ReaderTimeout

    signal.signal(signal.SIGPROF, raise_timeout)
    signal.setitimer(signal.ITIMER_PROF, TIMEOUT_SECONDS)
    try:
        READERS[name](path)
    except InputError:
        pass
    except (Exception, ReaderTimeout) as error:
        frames = traceback.extract_tb(error.__traceback__)
        failing_frame = next((frame for frame in reversed(frames) if "/sim2real/" in frame.filename), frames[-1])
        return f"{name}: {type(error).__name__} at {Path(failing_frame.filename).name}:{failing_frame.lineno}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return None


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="*", type=Path, metavar="PATH")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=60, help="of CPU time")
    options = parser.parse_args()
    samples, mutator, input_counts, failures = build_corpus(options.paths), Mutator(options.seed), Counter(), set()
    by_reader = {name: [sample for sample in samples if sample[0] == name] for name in READERS}
    output_directory, deadline = Path(tempfile.mkdtemp(prefix="sim2real-fuzz-")), time.process_time() + options.seconds
    while time.process_time() < deadline:
        name, suffix, data = mutator.random.choice(by_reader[mutator.random.choice([*READERS, *EXTRA_READER_WEIGHTS])])
        (path := output_directory / f"{input_counts.total()}{suffix}").write_bytes(mutator.mutate_file(data))
        input_counts[name] += 1
        if (failure := find_failure(name, path)) and failure not in failures:
            failures.add(failure)
            print(f"{failure}, on {path}", flush=True)
        else:
            path.unlink()
    print(
        f"{input_counts.total():,} inputs from {len(samples)} samples, {len(failures)} failures: {dict(input_counts)}"
    )
    if not failures:
        output_directory.rmdir()
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
