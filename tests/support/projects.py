"""Helpers that build users' projects from the docs' examples, and read the results of their tests."""

import re
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]


def list_code_blocks(page):
    """Return the language, file name (or an empty string) and text of each code block in the docs' `page`."""
    text = (ROOT / "docs" / page).read_text()
    return re.findall(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```$', text, re.DOTALL | re.MULTILINE)


def extract_example_files(page):
    """Return the text of each titled code block in `page`, by file name."""
    return {name: text for _, name, text in list_code_blocks(page) if name}


def write_files(directory, files):
    """Write `files`, a mapping from relative path to text, under `directory`, and return `directory`."""
    for name, text in files.items():
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_text(text)
    return directory


def read_junit_outcomes(junit_path):
    """Return (outcome, text, properties) by test id. The outcome is passed, failure, error or skipped."""
    outcomes = {}
    for case in ElementTree.parse(junit_path).iter("testcase"):
        problem = next((child for child in case if child.tag in ("failure", "error", "skipped")), None)
        properties = {element.get("name"): element.get("value") for element in case.iter("property")}
        outcome = ("passed", "") if problem is None else (problem.tag, f"{problem.get('message')}\n{problem.text}")
        outcomes[f"{case.get('classname')}::{case.get('name')}"] = (*outcome, properties)
    return outcomes
