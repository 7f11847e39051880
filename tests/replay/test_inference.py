import pytest
from sessions import session

from sim2real.replay.inference.infer import infer_state
from sim2real.replay.model.blob import MAX_OBSERVATIONS
from sim2real.replay.pipeline import infer_seed
from sim2real.schema.seed import Seed

DAY = 86_400


def infer_files(text, **fields):
    return {file.path: file for file in infer_seed(session(text, **fields)).files}


def test_a_listing_gives_attributes_and_their_step():
    file = infer_files("$ true\n$ ls -lh /d\n-rw-r----- 1 root adm 1.5G May 20 11:42 a.log")["/d/a.log"]
    assert (file.mode, file.owner, file.group, file.size) == ("640", "root", "adm", 1536 * 2**20)
    assert file.sources["mode"] == file.sources["size"] == "step 1"


def test_what_no_step_shows_is_marked_as_assumed():
    assert infer_files("$ rm -f /d/a.txt")["/d/a.txt"].sources["path"] == "assumed"


def test_text_is_traced_back_through_a_move_and_an_append():
    seeded_files = infer_files("$ mv /d/a.txt /d/b.txt\n$ echo new >> /d/b.txt\n$ cat /d/b.txt\nold\nnew")
    assert seeded_files["/d/a.txt"].content == "old\n"
    assert "/d/b.txt" not in seeded_files


def test_text_is_traced_back_through_a_substitution():
    assert infer_files("$ sed -i 's/debug=off/debug=on/' /d/c\n$ cat /d/c\ndebug=on")["/d/c"].content == "debug=off\n"


def test_a_count_implies_hidden_files():
    seeded_files = infer_files("$ find /d -name '*.log' | wc -l\n500\n$ cat /d/known.log\ntext")
    assert sum(file.count or 1 for path, file in seeded_files.items() if path.endswith(".log")) == 500


def test_ages_count_from_the_trajectorys_own_today():
    seeded_files = infer_files("""
        $ ls -l /d
        -rw-r--r-- 1 root root 1 May 20 11:42 new.log
        -rw-r--r-- 1 root root 1 Mar  1 11:42 old.log
    """)
    assert seeded_files["/d/new.log"].age < DAY
    assert 79 * DAY < seeded_files["/d/old.log"].age < 81 * DAY


def test_the_user_is_not_root_unless_something_needs_it():
    assert infer_seed(session("$ rm /home/maria/a.txt")).user == "maria"
    assert infer_seed(session("$ sudo useradd bo")).user != "root"
    assert infer_seed(session("$ useradd bo")).user == "root"


def test_the_user_gets_no_home_that_a_listing_rules_out():
    seed = infer_seed(session("$ ls /home\nalice\n$ sudo rm -rf /home"))
    assert (seed.users[0].create_home, seed.cwd) == (False, "/")


def test_a_command_that_was_not_found_is_absent():
    assert infer_seed(session("$ tree\nbash: tree: command not found\n[127]")).absent.commands == ["tree"]


def test_a_seed_holds_no_answers():
    seed = infer_seed(session("$ /opt/fix.sh\nAll 731 problems are fixed."))
    assert "731" not in seed.model_dump_json()


def test_a_billion_files_are_not_built():
    seed = infer_seed(session("$ ls /d | wc -l\n1000000000"))
    assert sum(file.count or 1 for file in seed.files) < 1000


def test_a_document_that_is_nested_too_deep_is_only_text():
    deep = '{"a":' * 3000 + "1" + "}" * 3000
    (file,) = infer_seed(session(f"$ jq .a /a.json\n{deep}\n$ jq .a /a.json\n{deep}")).files
    assert file.path == "/a.json"


@pytest.mark.parametrize(
    "text",
    [
        "$ pwd\n/home/\0",
        "$ echo $HOME\n/home/a\0",
        "$ printenv A\nb\0",
        "$ ls -s /d\n4 \n8 a",
        "$ id bo\nuid=7(bo) gid=7(a\0) groups=7(a\0)",
    ],
)
def test_a_name_that_nothing_can_have_is_not_seeded(text):
    saved = infer_seed(session(text)).model_dump_json()
    assert "\\u0000" not in saved
    assert Seed.model_validate_json(saved).model_dump_json() == saved


def test_a_backslash_in_the_home_is_only_text():
    trajectory = session("$ echo $HOME\n/home/a\\\n$ rm x")
    trajectory.steps[1].cwd = "~/d"
    assert "/home/a\\/d/x" in {file.path for file in infer_seed(trajectory).files}


def test_one_step_adds_a_bounded_number_of_views_of_a_file():
    trajectory = session("$ wc -l /d/a\n" + "7 /d/a\n" * 5000)
    assert len(infer_state(trajectory).state.tree.get_node("/d/a").blob.observations) <= MAX_OBSERVATIONS


def test_an_owner_whose_name_no_account_can_have_is_not_the_user():
    listing = "drwx------ 2 $(a) $(a) 4096 Jun 1 10:00 .\n-rw------- 1 $(a) $(a) 1 Jun 1 10:00 f"
    assert infer_seed(session(f"$ ls -la /d\n{listing}\n$ rm /d/f")).user == "root"


def test_a_glob_that_is_longer_than_any_path_names_no_file():
    assert not any(".1.1" in path for path in infer_files("$ rm /d/*" + ".1" * 20_000))


def test_a_blank_line_among_the_names_of_a_diff_changes_nothing():
    plain, spaced = (infer_seed(session(f"$ git -C /r diff --name-only\na{gap}\nb")) for gap in ("", "\n "))
    assert plain == spaced
