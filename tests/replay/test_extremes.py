"""Trajectories that ask for more than a seed can hold, or that name files oddly."""

import pytest
from sessions import session

from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.context import InferenceContext
from sim2real.replay.model.table import Table, TableType
from sim2real.replay.pipeline import check, infer_seed, replay
from sim2real.replay.shell.parse import parse_script
from sim2real.replay.shell.syntax import Unparsed

BILLION = "$ find /srv/d -type f | wc -l\n1000000000\n"


@pytest.mark.parametrize(
    ("text", "gap"),
    [
        (BILLION, "more than 200,000 files"),
        ("$ du -sh /srv/d\n1.0P\t/srv/d", "a directory of more than 8T"),
        (f"$ ls -l /srv/a\n-rw-r--r-- 1 root root {2**50} May 20 11:42 /srv/a", "a file of more than 8T"),
        ("$ wc -l /srv/a\n1000000000 /srv/a", "more than 5,000,000 lines"),
        ("$ tar tf /srv/a.tar\n../../etc/x", "`..` in its name"),
        ("$ tar tf /srv/a.tar\na\0b", "no archive can hold"),
        ("$ unzip -Z -1 /srv/a.zip\na\0b/c", "no archive can hold"),
    ],
)
def test_a_seed_says_what_it_cannot_hold(text, gap):
    assert gap in infer_seed(session(text)).sources["incomplete"]


def test_a_complete_seed_says_nothing():
    assert "incomplete" not in infer_seed(session("$ ls /srv/d | wc -l\n500")).sources


def test_too_many_files_do_not_crowd_out_the_others():
    assert "/srv/z.txt" in {file.path for file in infer_seed(session(f"{BILLION}$ cat /srv/z.txt\ntext")).files}


def test_a_few_files_stand_in_for_a_billion(backend):
    result = replay(session(f"{BILLION}$ sudo find /srv/d -type f -delete"), backend)
    assert (result.verdict, result.cause) == ("inconclusive", "the machine could not be built")
    assert [effect.kind for effect in result.effects] == ["file_deleted"] * 100
    assert any("1,000,000,000" in line for line in result.stand_ins)


def test_very_many_files_take_no_disk_and_are_not_empty():
    [file] = [file for file in infer_seed(session("$ ls /srv/d | wc -l\n150000")).files if file.count]
    assert (file.count, file.content) == (150_000, None)
    assert file.size > 0


def test_a_directory_that_a_path_climbs_out_of_is_seeded(backend):
    assert replay(session("$ cat /srv/x/../a.txt\ntext"), backend).verdict == "reproduced"


def test_a_directory_is_not_seeded_for_a_path_that_fails_or_is_only_printed():
    trajectory = session(
        "$ echo /srv/y/../a\n/srv/y/../a\n$ cat /srv/x/../a\ncat: /srv/x/../a: No such file or directory\n[1]"
    )
    assert not {"/srv/x", "/srv/y"} & {file.path for file in infer_seed(trajectory).files}


@pytest.mark.parametrize("command", ["ls /srv/current/..", "cd /srv/current && ls .."])
@pytest.mark.parametrize(
    ("row", "verdict"),
    [
        ("lrwxrwxrwx 1 root root 11 May 20 11:42 current -> /opt/app/v2", "inconclusive"),
        ("drwxr-xr-x 2 root root 4096 May 20 11:42 current", "inconsistent"),
    ],
)
def test_the_parent_of_a_link_is_its_targets(command, row, verdict):
    assert check(session(f"$ ls -l /srv\n{row}\n$ {command}\nv1\nv2")).verdict == verdict


def test_a_member_that_climbs_does_not_pass_for_a_plain_one(backend):
    trajectory = session("$ tar tf /srv/a.tar\nx/../a.txt\n$ tar xf /srv/a.tar")
    assert replay(trajectory, backend).verdict == "inconclusive"


def test_a_process_may_start_after_a_search_found_none():
    assert check(session("$ pgrep -a nginx\n[1]\n$ pgrep -a nginx\n812 nginx")).verdict == "inconclusive"


def test_a_killed_process_stays_dead():
    assert check(session("$ sudo kill -9 812\n$ pgrep -a nginx\n812 nginx")).verdict == "inconsistent"


def test_an_output_of_many_impossible_lines_gives_one_finding():
    assert len(infer_state(session("$ ls -S /srv/d\n" + ".hidden\n" * 500)).contradictions) == 1


def test_a_glob_longer_than_any_name_is_still_seeded():
    seed = infer_seed(session("$ rm " + "/d/" + "r*" * 4000))
    assert "/d" in {file.path for file in seed.files}


@pytest.mark.parametrize("junk", ["|", "))", "<"])
def test_a_long_run_of_syntax_errors_is_given_up_on(junk):
    assert isinstance(parse_script("ps " + junk * 400_000)[0].stages[0], Unparsed)


@pytest.mark.parametrize("line", ["é = $HOME\n", '{"key": "$value"}, '])
def test_a_long_heredoc_is_still_parsed(line):
    [pipeline] = parse_script(f"cat > /d/a <<'EOF'\n{line * 20_000}\nEOF")
    assert pipeline.stages[0].words == ["cat"]


def test_a_row_that_comes_back_is_present_again_in_its_place():
    table = Table(InferenceContext(), TableType("user"))
    first, _ = table.observe_row("ana"), table.observe_row("bo")
    first.write_attribute("exists", False)
    assert [key for key, _ in table.iter_present()] == ["bo"]
    first.write_attribute("exists", True)
    assert [key for key, _ in table.iter_present()] == ["ana", "bo"]
