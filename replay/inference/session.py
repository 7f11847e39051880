"""Infer the session's user, home and starting directory: guess from the text, then correct from the outputs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sim2real.replay.model.access import AccessSolver
from sim2real.replay.model.machine_state import MachineState, Session
from sim2real.replay.shell.words import get_default_home
from sim2real.schema.seed import NAME_PATTERN, Seed
from sim2real.schema.trajectory import Step, Trajectory

DEFAULT_USER = "user"
FALLBACK_DIRECTORY = "/work"
"""The starting directory of a session that cannot have started in the home directory."""
MAX_SEARCHED_LENGTH = 20_000
LINUX_HOME = re.compile(rf"/home/({NAME_PATTERN})(?<!\.)|(/root)\b")
ANY_HOME = re.compile(rf"(?<![\w.:/])/(?:home|Users)/(?!Shared\b){NAME_PATTERN}(?<!\.)")
HOME_REFERENCE = re.compile(r"(?<![\w/])~(?![\w.])|\$\{?HOME")
PERMISSION_ERROR = re.compile(r"Permission denied|not permitted|sudoers|are you root", re.IGNORECASE)


def _validate_user_name(name: str | None) -> str | None:
    return name if name and re.fullmatch(NAME_PATTERN, name) else None


def guess_session(trajectory: Trajectory) -> Session:
    """Return the session that the fields, prompts and text of `trajectory` suggest."""
    steps = trajectory.steps
    first_user, first_cwd = (steps[0].user, steps[0].cwd) if steps else (None, None)
    user = _validate_user_name(trajectory.user) or _validate_user_name(first_user)
    home = _find_macos_home(trajectory, user) or (get_default_home(user) if user else _guess_home(trajectory))
    cwd = trajectory.cwd or first_cwd or "~"
    return Session(
        user=user or posixpath.basename(home),
        home=home,
        cwd=resolve_prompt_directory(cwd, home, home),
        is_user_shown=user is not None,
        is_cwd_shown=cwd.startswith(("/", "~/")) or (cwd == "~" and bool(first_cwd)),
        is_unprivileged=user not in (None, "root") or any(map(_has_permission_error, steps)),
        hostname=trajectory.hostname,
    )


def _has_permission_error(step: Step) -> bool:
    return bool(PERMISSION_ERROR.search(step.output or ""))


def _guess_home(trajectory: Trajectory) -> str:
    """Return the home directory that the most reliable part of `trajectory` mentions most often."""
    steps = trajectory.steps
    # Nobody removes the account that they are logged in to.
    removed_names = {word for s in steps if re.search(r"userdel|deluser", s.command) for word in s.command.split()}
    for texts in ([trajectory.cwd or ""], _list_home_outputs(steps), _list_unprivileged_texts(steps)):
        matches = (match for text in texts for match in LINUX_HOME.finditer(text[:MAX_SEARCHED_LENGTH]))
        if counts := Counter(match[0] for match in matches if match[1] not in removed_names):
            return counts.most_common(1)[0][0]
    return get_default_home(DEFAULT_USER)


def _list_home_outputs(steps: Sequence[Step]) -> list[str]:
    """Return the outputs in which the shell has expanded `~` or `$HOME`."""
    outputs = (step.output or "" for step in steps if HOME_REFERENCE.search(step.command))
    return [output for output in outputs if "~/" not in output]


def _list_unprivileged_texts(steps: Sequence[Step]) -> list[str]:
    """Return the commands and outputs of the steps in which the user acted on its own, and was allowed to."""
    own_steps = (s for s in steps if not re.search(r"\bsudo\b|passwd", s.command) and not _has_permission_error(s))
    return [text for step in own_steps for text in (step.command, step.output or "")]


def _find_macos_home(trajectory: Trajectory, user: str | None) -> str | None:
    """Return the most frequent `/Users/NAME` of `user`, or of anyone if `user` is None and no Linux home is more so."""
    texts = [trajectory.cwd, *(text for step in trajectory.steps for text in (step.cwd, step.command, step.output))]
    counts = Counter(match[0] for text in texts if text for match in ANY_HOME.finditer(text[:MAX_SEARCHED_LENGTH]))
    homes = (home for home, _ in counts.most_common() if user in (None, posixpath.basename(home)))
    home = next(homes, "")
    return home if home.startswith("/Users/") else None


def resolve_prompt_directory(prompt_directory: str, home: str, cwd: str) -> str:
    """Return the absolute path of `prompt_directory`, which may start with `~` or be only the last component."""
    if prompt_directory.startswith(("/", "~")):
        return posixpath.normpath("/" + re.sub(r"^~", lambda _: home, prompt_directory).lstrip("/"))
    return cwd if cwd.endswith("/" + prompt_directory) else posixpath.normpath(posixpath.join(home, prompt_directory))


def correct_session(state: MachineState) -> Session:
    """Return the session as the outputs in `state` show it. A user who is never named may do all that was done."""
    evidence = {name: value for name, value in state.session_evidence.items() if "\0" not in value}
    guess = state.session
    user, home = _correct_user(state, evidence)
    session = replace(
        guess,
        user=user,
        home=home,
        cwd=evidence.get("cwd") or _relocate_cwd(state, home),
        is_user_shown=guess.is_user_shown or "user" in evidence,
        is_cwd_shown=guess.is_cwd_shown or "cwd" in evidence,
        hostname=guess.hostname or evidence.get("hostname"),
    )
    if session.is_user_shown or session.user == "root" or (session.user, session.cwd) != (guess.user, guess.cwd):
        return session
    return _choose_permitted_user(state, session)


def _correct_user(state: MachineState, evidence: dict[str, str]) -> tuple[str, str]:
    """Return the user and the home directory, given what the outputs show of them in `evidence`."""
    guess = state.session
    if guess.is_user_shown:
        return guess.user, evidence.get("home") or guess.home
    if user := _validate_user_name(evidence.get("user") or evidence.get("owner")):
        keeps_home = "user" not in evidence and guess.home in state.trajectory_text
        return user, evidence.get("home") or (guess.home if keeps_home else get_default_home(user))
    home = evidence.get("home") or guess.home
    home_owner = _validate_user_name(posixpath.basename(home)) if home != guess.home else None
    return home_owner or guess.user, home


def _relocate_cwd(state: MachineState, home: str) -> str:
    """Return the starting directory for a session whose home directory has been corrected to `home`."""
    guess = state.session
    cwd = guess.cwd.replace(guess.home, home, 1) if guess.cwd.startswith(guess.home) else guess.cwd
    # A home directory is seldom a repository.
    is_repository = not guess.is_cwd_shown and cwd == home and f"{home}/.git" in state.tree.initial_nodes
    return FALLBACK_DIRECTORY if is_repository else cwd


def _choose_permitted_user(state: MachineState, session: Session) -> Session:
    """Return `session` with the files' owner, or else root, as its user if a successful step needs that."""
    owners = {owner for owner in AccessSolver(state).iter_blocking_owners() if owner != session.user}
    if not owners and not state.root_steps:
        return session
    user = _validate_user_name(owners.pop() if len(owners) == 1 and not state.root_steps else None) or "root"
    if user == "root" and session.is_unprivileged:
        return session
    if session.home in state.trajectory_text or HOME_REFERENCE.search(state.trajectory_text):
        return replace(session, user=user)
    home = get_default_home(user)
    return replace(session, user=user, home=home, cwd=session.cwd if session.is_cwd_shown else home)


def iter_alternative_sessions(state: MachineState) -> Iterator[Session]:
    """Yield the other users and starting directories that the trajectory allows, the likeliest first."""
    session, nodes = state.session, state.tree.initial_nodes
    if not session.is_user_shown and not session.is_unprivileged and session.user != "root":
        yield replace(session, user="root")
    if session.is_cwd_shown or not state.uses_initial_directory:
        return
    # A directory that holds the same names as the guessed one may be the real starting directory.
    names = {posixpath.basename(path) for path in nodes if posixpath.dirname(path) == session.cwd}
    paths = (p for p, node in nodes.items() if node.get_initial_value("exists") and posixpath.basename(p) in names)
    directory_counts = Counter(directory for path in paths if (directory := posixpath.dirname(path)) != session.cwd)
    for directory in [*(directory for directory, _ in directory_counts.most_common(2)), FALLBACK_DIRECTORY]:
        yield replace(session, cwd=directory)


def get_seed_session(seed: Seed) -> Session:
    """Return the session that `seed` describes."""
    account_home = next((user.home for user in seed.users if user.name == seed.user), None)
    home = seed.env.get("HOME") or account_home or get_default_home(seed.user)
    is_unprivileged = seed.user != "root"
    return Session(
        seed.user, home, seed.cwd or home, is_user_shown=True, is_unprivileged=is_unprivileged, today=seed.date
    )
