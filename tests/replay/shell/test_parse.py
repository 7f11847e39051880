from sim2real.replay.shell.parse import parse_script
from sim2real.replay.shell.syntax import Unparsed


def test_a_redirect_belongs_to_its_own_command_and_pipes_bind_tighter_than_lists():
    script = parse_script("cd /x && ls 2>/dev/null | sort > out || echo no")
    assert [(pipeline.operator, [stage.words for stage in pipeline.stages]) for pipeline in script] == [
        (";", [["cd", "/x"]]),
        ("&&", [["ls"], ["sort"]]),
        ("||", [["echo", "no"]]),
    ]
    assert [[(redirect.operator, redirect.target) for redirect in stage.redirects] for stage in script[1].stages] == [
        [("2>", "/dev/null")],
        [(">", "out")],
    ]


def test_a_heredoc_keeps_its_indentation_and_feeds_the_rest_of_its_pipeline():
    (pipeline,) = parse_script("cat <<'EOF' | sudo tee /etc/x\n  one $A\ntwo\nEOF")
    (redirect,) = pipeline.stages[0].redirects
    assert (redirect.target, redirect.literal) == ("  one $A\ntwo\n", True)
    assert pipeline.stages[1].words == ["sudo", "tee", "/etc/x"]


def test_a_syntax_error_gives_an_unparsed_statement():
    assert isinstance(parse_script("echo 'open")[0].stages[0], Unparsed)
