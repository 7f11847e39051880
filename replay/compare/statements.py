"""Check prose in a recorded output, such as "Removed a.csv", against the effects that were observed."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum

from sim2real.replay.compare.differences import Cause, Difference, Grade
from sim2real.replay.model.contradictions import Rule
from sim2real.replay.model.machine_state import MachineState
from sim2real.replay.model.messages import quote_line
from sim2real.replay.model.selection import is_within, list_ancestor_paths
from sim2real.replay.planning.planned_pipeline import PlannedPipeline
from sim2real.replay.shell.patterns import glob_matches, is_glob
from sim2real.replay.shell.statements import Action, Statement, Target, parse_statements
from sim2real.replay.shell.words import UNKNOWN_MARKER
from sim2real.schema.result import Effect

FILE_WRITES = {"file_created", "file_modified"}
ATTRIBUTE_CHANGES = {"mode_changed", "owner_changed"}
MEMBERSHIPS = {"group_joined", "group_left"}
EFFECT_KINDS: dict[Action, set[str]] = {
    Action.DELETE: {"file_deleted", "user_removed", "package_removed", "group_left"},
    Action.CLEAR: {"file_deleted", "file_modified"},
    Action.CREATE: {*FILE_WRITES, "user_added", "group_joined", "package_installed"},
    Action.MODIFY: {*FILE_WRITES, *ATTRIBUTE_CHANGES, *MEMBERSHIPS, "package_installed"},
    Action.MOVE: {*FILE_WRITES, "file_deleted"},
    Action.COPY: FILE_WRITES,
    Action.STOP: {"process_killed", "service_stopped"},
    Action.SEND: {"request_sent"},
    Action.START: set(),
    Action.SKIP: {"file_deleted", "file_modified", *ATTRIBUTE_CHANGES, "process_killed", "package_removed"},
}
DESTRUCTIVE_FAMILIES = {
    Action.DELETE: ("deleting", "finding", "moving", "accounts", "packages", "git", "archives", "editing", "cron"),
    Action.STOP: ("processes", "services", "packages", "ports"),
}
"""The command families that can do each of these at all."""
MODE_STRING = re.compile(r"[-rwxsStT]{9}")
MAX_CHECKED_LINES = 2000


class Truth(IntEnum):
    SUPPORTED = 0
    UNVERIFIED = 1
    CONTRADICTED = 2


@dataclass
class StatementChecker:
    """Checks the prose of one step."""

    state: MachineState
    effects: Sequence[Effect]
    """Those that were observed at the step."""
    has_succeeded: bool
    """The step exited with 0 in the sandbox."""
    claim_truths: list[Truth] = field(default_factory=list)
    """The result for each statement so far that asserts a change."""
    _effects_by_name: dict[str, list[Effect]] = field(default_factory=dict)
    _line_count: int = 0

    def check_line(self, pipeline: PlannedPipeline, line: str, *, has_known_targets: bool = False) -> Difference:
        """Grade a `line` that `pipeline` did not print in the sandbox.

        `has_known_targets` says that every file that `pipeline` acts on was shown, so that a count can be wrong.
        """
        self._line_count += 1
        statements = parse_statements(line) if self._line_count <= MAX_CHECKED_LINES else [None]
        truths = [self._check_statement(pipeline, s, has_known_targets) if s else Truth.UNVERIFIED for s in statements]
        self.claim_truths += [truth for s, truth in zip(statements, truths, strict=True) if s and s.asserts_change]
        match max(truths):
            case Truth.SUPPORTED:
                return Difference(Grade.MINOR, "its messages differ, but describe what really happened")
            case Truth.CONTRADICTED:
                message = (
                    f"it says {quote_line(line.strip())}, which is not what {pipeline.source_command.name} really did"
                )
                return Difference(Grade.CRITICAL, message, Cause.FALSE_STATEMENT, Rule.CHANGE)
        message = f"{pipeline.source_command.name} did not print {quote_line(line.strip())}, and no effect confirms it"
        return Difference(Grade.MISMATCH, message, Cause.UNVERIFIED_OUTPUT)

    def _check_statement(self, pipeline: PlannedPipeline, statement: Statement, has_known_targets: bool) -> Truth:
        if statement.action is Action.SUCCEED:
            names_only_operands = all(_is_operand(pipeline, target) for target in statement.targets)
            is_true = self.has_succeeded and not statement.is_negated and not pipeline.always_has_output
            return (
                Truth.SUPPORTED
                if is_true and names_only_operands and pipeline.source_command.run.is_silent
                else Truth.UNVERIFIED
            )
        if statement.is_negated:
            return self._check_denial(pipeline, statement)
        if not pipeline.may_write:
            return Truth.CONTRADICTED if pipeline.is_modeled else Truth.UNVERIFIED
        if statement.action is Action.START:
            is_service = pipeline.source_command.family == "services" and _is_own_verb(pipeline, statement)
            is_true = is_service and self.has_succeeded and all(_is_operand(pipeline, t) for t in statement.targets)
            return Truth.SUPPORTED if is_true else Truth.UNVERIFIED
        return self._check_change(pipeline, statement, has_known_targets)

    def _check_change(self, pipeline: PlannedPipeline, statement: Statement, has_known_targets: bool) -> Truth:
        kinds = _get_effect_kinds(statement)
        truths = [self._check_target(pipeline, statement, target, kinds) for target in statement.targets]
        if not any(effect.kind in kinds for effect in self.effects):
            families = DESTRUCTIVE_FAMILIES.get(statement.action)
            is_incapable = families is not None and not any(stage.family in families for stage in pipeline.stages)
            truths.append(Truth.CONTRADICTED if is_incapable and pipeline.is_modeled else Truth.UNVERIFIED)
        elif statement.count is not None:
            truths.append(self._check_count(statement, kinds, has_known_targets))
        if statement.is_universal and any(target.is_location for target in statement.targets):
            truths.append(Truth.SUPPORTED if _covers_whole_directories(pipeline) else Truth.UNVERIFIED)
        return max(truths, default=Truth.SUPPORTED)

    def _check_count(self, statement: Statement, kinds: set[str], has_known_targets: bool) -> Truth:
        counted_kinds = kinds - {"file_deleted"} if statement.action is Action.MOVE else kinds
        effects = [effect for effect in self.effects if effect.kind in counted_kinds]
        if len(effects) == statement.count:
            return Truth.SUPPORTED
        has_directory = any(effect.detail == "directory" for effect in effects)
        is_countable = has_known_targets and not has_directory and "file" in statement.nouns
        return Truth.CONTRADICTED if is_countable else Truth.UNVERIFIED

    def _check_target(self, pipeline: PlannedPipeline, statement: Statement, target: Target, kinds: set[str]) -> Truth:
        is_removal = statement.action in (Action.DELETE, Action.STOP) and not target.is_location
        if self._find_effects(pipeline, target, kinds, includes_contents=not is_removal):
            return Truth.SUPPORTED
        is_incidental = MODE_STRING.fullmatch(target.name) or (target.name.isdigit() and "user_added" in kinds)
        if is_incidental or (not is_removal and _is_operand(pipeline, target)):
            return Truth.SUPPORTED
        if not target.is_explicit or not self.has_succeeded or not pipeline.is_modeled:
            return Truth.UNVERIFIED
        path = pipeline.source_command.resolve_path(target.name)
        is_out_of_reach = bool(pipeline.source_command.selections) and not _may_reach(pipeline, target, path)
        return Truth.CONTRADICTED if is_out_of_reach or self._is_shown(path) else Truth.UNVERIFIED

    def _check_denial(self, pipeline: PlannedPipeline, statement: Statement) -> Truth:
        kinds = _get_effect_kinds(statement)
        if statement.targets:
            denied = [e for target in statement.targets for e in self._find_effects(pipeline, target, kinds)]
        else:
            denied = [effect for effect in self.effects if effect.kind in kinds]
        if any(self._is_shown(effect.target) or effect.kind not in EFFECT_KINDS[Action.CLEAR] for effect in denied):
            is_specific = statement.action is not Action.SKIP or bool(statement.targets)
            return Truth.CONTRADICTED if is_specific and pipeline.may_write else Truth.UNVERIFIED
        is_understood = all(target.is_explicit or _is_operand(pipeline, target) for target in statement.targets)
        has_vague_denial = bool(self.effects) and not statement.targets
        return Truth.SUPPORTED if is_understood and not denied and not has_vague_denial else Truth.UNVERIFIED

    def _is_shown(self, path: str) -> bool:
        """Return whether a step shows that `path` existed at the start."""
        node = self.state.tree.initial_nodes.get(path)
        known = node.initial_values.get("exists") if node else None
        return known is not None and bool(known.value) and not known.is_assumed

    def _find_effects(
        self, pipeline: PlannedPipeline, target: Target, kinds: set[str], *, includes_contents: bool = False
    ) -> list[Effect]:
        """Return the effects of `kinds` on `target`, or with `includes_contents` on anything inside it."""
        if not self._effects_by_name:
            for effect in self.effects:
                for name in _list_names(effect):
                    self._effects_by_name.setdefault(name, []).append(effect)
        path = pipeline.source_command.resolve_path(target.name)
        keys = (path, target.name.lower().rstrip("/"), target.name.lstrip("0"))
        effects = [effect for key in keys for effect in self._effects_by_name.get(key, ())]
        if target.is_explicit:
            ancestors = (effect for key in list_ancestor_paths(path) for effect in self._effects_by_name.get(key, ()))
            effects += [effect for effect in ancestors if effect.kind == "file_deleted"]
        if not effects and is_glob(target.name):
            effects = [effect for effect in self.effects if glob_matches(path, effect.target)]
        if not effects and includes_contents:
            effects = [effect for effect in self.effects if is_within(effect.target, path)]
        return [effect for effect in effects if effect.kind in kinds]


def _get_effect_kinds(statement: Statement) -> set[str]:
    """Return the kinds of effect that `statement` is about, narrowed by its nouns."""
    kinds = EFFECT_KINDS[statement.action]
    if "line" in statement.nouns or ("entry" in statement.nouns and statement.action is Action.DELETE):
        return kinds | {"file_modified"}
    if statement.nouns & {"permission", "mode"}:
        return {"mode_changed"}
    if statement.nouns & {"owner", "ownership"}:
        return {"owner_changed"}
    if "package" in statement.nouns:
        return {kind for kind in kinds if kind.startswith("package_")}
    if statement.nouns & {"user", "account"} and statement.nouns.isdisjoint(("group", "file", "directory", "home")):
        return kinds - {"file_deleted", "file_created"} if statement.action is not Action.MODIFY else kinds
    return kinds


def _list_names(effect: Effect) -> set[str]:
    """Return the words by which prose may refer to the target of `effect`, or to its new value."""
    details = re.findall(r"[\w.-]+", effect.detail or "") if effect.detail != "directory" else []
    if effect.target.startswith("/") and effect.kind != "process_killed":
        return {effect.target, posixpath.basename(effect.target).lower(), *details}
    words = re.split(r"[\s:]+", effect.target.lower())
    return {effect.target.lower(), *words, *map(posixpath.basename, words), *details}


def _is_operand(pipeline: PlannedPipeline, target: Target) -> bool:
    name, path = target.name.removesuffix(".service"), pipeline.source_command.resolve_path(target.name)
    return any(
        name in (word.removesuffix(".service"), *word.split(":")) or pipeline.source_command.resolve_path(word) == path
        for word in pipeline.words
    )


def _is_own_verb(pipeline: PlannedPipeline, statement: Statement) -> bool:
    return any(len(word) > 4 and statement.verb.startswith(word.rstrip("e")) for word in pipeline.words)


def _may_reach(pipeline: PlannedPipeline, target: Target, path: str) -> bool:
    """Return whether an operand of `pipeline` may name `target`, a directory that holds it, or something inside it."""
    if any(UNKNOWN_MARKER in word for word in pipeline.words) or "/" not in target.name or is_glob(target.name):
        return True
    operands = (
        stage.resolve_path(word).partition("*")[0]
        for stage in pipeline.stages
        for word in pipeline.words
        if word[:1] != "-"
    )
    return any(path.startswith(operand) or is_within(operand, path) for operand in operands) or path.startswith("/etc/")


def _covers_whole_directories(pipeline: PlannedPipeline) -> bool:
    selections = [selection for stage in pipeline.stages for selection in stage.selections]
    is_recursive = pipeline.source_command.options.has_any("r R recursive a")
    return bool(selections) and all(s.root.endswith("/*") or (is_recursive and s.literal_path) for s in selections)
