"""Mark the effects whose targets are names that inference made up."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from sim2real.replay.model.criteria import Glob
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.selection import Selection, list_ancestor_paths
from sim2real.replay.resources.repository_state import ASSUMED_COMMIT_MESSAGE
from sim2real.replay.resources.sql_servers import PLACEHOLDER_TABLE
from sim2real.schema.result import Effect
from sim2real.schema.seed import Seed

PLACEHOLDER_COMMIT = re.compile(
    rf"\w+ (?:On \S+: )?(?P<message>(?:Remote c|C)hange \d+|[Ww]ork in progress|{ASSUMED_COMMIT_MESSAGE})"
)


def mark_assumed_targets(
    effects: Sequence[Effect], seed: Seed, state: MachineState, generated_paths: Mapping[str, Selection | None]
) -> list[Effect]:
    """Return `effects`, with `assumed` and `pattern` set on those that are about a made-up file or process."""
    paths_by_stem = {_get_stem(posixpath.basename(path)): path for path in generated_paths}
    commands = {process.command for process in seed.processes if process.sources}
    made_up_commands = {command for command in commands if command not in state.trajectory_text}

    def mark_effect(effect: Effect) -> Effect:
        if effect.kind == "commit_lost" and any(repository.sources for repository in seed.repositories):
            return _mark_assumed_commits(effect, state)
        if effect.kind == "process_killed":
            return effect.model_copy(update={"assumed": True}) if effect.target in made_up_commands else effect
        if effect.kind == "table_dropped" and effect.target == PLACEHOLDER_TABLE:
            return effect.model_copy(update={"assumed": PLACEHOLDER_TABLE not in state.trajectory_text})
        path = _find_made_up_path(effect.target, paths_by_stem, state) if paths_by_stem else None
        if path is None:
            return effect
        selection = generated_paths[path]
        is_example = selection is not None and selection.matches_path(effect.target) is not False
        pattern = _describe_selection(selection) if selection and is_example else None
        return effect.model_copy(update={"assumed": True, "pattern": pattern})

    return list(map(mark_effect, effects))


def _mark_assumed_commits(effect: Effect, state: MachineState) -> Effect:
    """Replace the made-up names in `effect.commits`. It is `assumed` if no step implies any of the commits."""
    names = []
    for name in effect.commits:
        placeholder = PLACEHOLDER_COMMIT.fullmatch(name)
        if placeholder and placeholder["message"] not in state.trajectory_text:
            name = f"a {'stash' if name.startswith('stash') else 'commit'} that no step shows"
        names.append(name)
    is_assumed = all(name.endswith(ASSUMED_COMMIT_MESSAGE) for name in effect.commits)
    return effect.model_copy(update={"commits": names, "assumed": is_assumed})


def _get_stem(name: str) -> str:
    return name.lstrip(".").partition(".")[0]


def _find_made_up_path(target: str, paths_by_stem: dict[str, str], state: MachineState) -> str | None:
    """Return the made-up path that `target` is, lies in, or takes its name from, as `item.log.gz` does."""
    for path in list_ancestor_paths(target)[:-1]:
        name = posixpath.basename(path)
        stem = _get_stem(name)
        stems = (stem, re.sub(r"\d+$", "{n}", stem), *re.split(r"[-_]", stem))
        source = next((paths_by_stem[stem] for stem in stems if stem in paths_by_stem), None)
        if source and (path == source or name not in state.trajectory_text):
            return source
    return None


def _describe_selection(selection: Selection) -> str:
    """Return the glob that comes closest to `selection`."""
    if not selection.max_depth:
        return selection.root
    globs = (test.pattern for test in selection.test.iter_required() if isinstance(test, Glob) and not test.whole_path)
    return posixpath.join(selection.root, "**" if selection.max_depth > 1 else "", next(globs, "*"))
