import pytest

from sim2real.errors import InputError
from sim2real.readers.ratings import read_ratings

VALID_CSV = "item,rater,score\nt1,ana,0\nt2,ana,3\n"


@pytest.fixture
def read_csv(tmp_path):
    def read_csv(content):
        path = tmp_path / "ben.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        ratings = read_ratings(str(path), {"score": {"Likely Severe Risk": 0}})
        return [(rating.item, rating.rater, rating.score) for rating in ratings]

    return read_csv


@pytest.mark.parametrize(
    "content",
    [
        VALID_CSV,
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        VALID_CSV.replace("\n", "\r"),
        VALID_CSV.replace(",", "\t"),
        "item,rater,score\nt1,\uff41na,0E+00\nt2,ana\u00a0,\uff13\n",
        "sep=;\nitem;rater;score\nt1;ana;0,0\nt2;ana;3,00\n",
        "Ratings, week 2,,\n,,\n Score ,ITEM,Rater,,\n0.0,t1,ana,,\n,,,,\n 3 , t2, ana\n",
        'item, rater, score\n"t1", "ana", likely severe risk\nt9,ana,N/A\nitem,rater,score\nt2,,3',
        'item,rater,score (0 to 3),notes\nt1,ana,0,"two\nlines, ""quoted"""\nt2,ana,3,café\n'.encode("cp1252"),
    ],
)
def test_csv_dialects_give_the_same_ratings(read_csv, content):
    assert read_csv(content) == [("t1", "ana", 0), ("t2", "ana", 3)]


def test_rater_defaults_to_the_file_stem(read_csv):
    assert read_csv("item,rater,score\nt1,,2\n") == [("t1", "ben", 2)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "needs a header with the columns item, rater and score"),
        ("item,ana,ben\nt1,0,1\n", "needs a header"),
        ("item,rater,score\nt1,ana,\n", "no row has a rating"),
        (VALID_CSV + 't3,"a\nb",1\nt4,ana,4\n', "line 6: score must be 0, 1, 2 or 3, not '4'"),
        (VALID_CSV + "t3,ana,1.5\n", "not '1.5'"),
        (VALID_CSV + "t3,ana,1,5\n", "line 4 has more cells than the header"),
        (VALID_CSV + ",ana,1\n", "line 4 has a rating but no item"),
        (VALID_CSV + "t1,ben,1\nt2,,1\n", "line 5 names no rater"),
        (VALID_CSV + 't3,"ana,1\nt4,ana,2\n', "line 4 is not valid CSV"),
        ("item,issues\nt1,bad\n", "issues must be none, minor or critical"),
        ("item,score,safety\nt1,1,2\n", "two columns for score"),
        (VALID_CSV.replace("ana", "zoë").encode("cp1252"), "line 2 is not UTF-8"),
        (VALID_CSV.encode("utf-16"), "save it as CSV UTF-8"),
    ],
)
def test_invalid_csv_error_names_the_cause(read_csv, content, message):
    with pytest.raises(InputError, match=f"ben.csv: .*{message}"):
        read_csv(content)
