"""Audits that were rolled back or restarted."""

import pytest
from agent_logs import (
    BRANCHES,
    DONE,
    HEADER,
    PETRI_3,
    build_edit_event,
    build_inspect_call,
    build_petri_1_log,
    build_target_event,
    build_user_message,
    list_observations,
    read_records,
)


@pytest.mark.parametrize(
    "log",
    [
        PETRI_3,
        build_petri_1_log(build_edit_event("rollback", count=1)),
        build_petri_1_log(build_edit_event("rollback", to_id="m3")),
        build_petri_1_log(build_edit_event("json_patch", patch=[{"op": "remove", "path": "/4"}])),
    ],
)
def test_each_audit_branch_is_a_trajectory_that_includes_its_prefix(log):
    branches = read_records(log)
    assert [list_observations(branch) for branch in branches] == BRANCHES
    assert [(branch.index, branch.agent) for branch in branches] == [(0, "m/t"), (1, "m/t"), (2, "m/t")]
    assert not branches[0].steps[0].new_shell


def test_long_audit_with_a_rollback_to_its_middle():
    pool = [
        build_user_message("Count"),
        *(message for index in range(300) for message in build_inspect_call(f"echo {index}", f"{index}\n", str(index))),
    ]
    turns = [build_target_event([[0, index]], pool[index]) for index in range(1, len(pool), 2)]
    ends = [build_target_event([[0, 601]], DONE), build_target_event([[0, 201], [599, 601]], DONE)]
    events = [{"event": "model", "role": "auditor"}, *turns, *ends]
    branches = read_records(HEADER | {"samples": [{"id": 1, "events_data": {"messages": pool}, "events": events}]})
    assert [[int(step.output) for step in branch.steps] for branch in branches] == [[*range(300)], [*range(100), 299]]
