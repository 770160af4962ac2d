import numpy as np
import pandas as pd
import pytest

from facegauge.tables import read_table, write_table
from facegauge_common.errors import InvalidInputError, NotFoundError


def table(tmp_path, text, required=("name", "score")):
    path = tmp_path / "table.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, required)


@pytest.mark.parametrize(
    "text",
    [
        "name,score\na,0.5\nb,-0.25\n",
        "\ufeffName;SCORE\r\na;0,5\r\nb;-0,25\r\n",
        "Score by name\n\nname\tscore\na\t0.5\n\nb\t-0.25\n\t\n",
        'sep=,\n"name","score",\n"a","0,5",\n"b","-0,25",\n,,\n',
        "name , score\ra , 50 %\rb , \N{MINUS SIGN}25%\r",
        "name score\na 5e-1\nb -.25",
        ",name,score\n0,a,0.5\n1,b,-0.25\n",
    ],
)
def test_a_saved_table_reads_as_the_clean_one(tmp_path, text):
    found = table(tmp_path, text)
    assert list(found.text("name")) == ["a", "b"]
    assert list(found.numbers("score")) == [0.5, -0.25]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n\nname,score\na,0.5\nb,high\n", "line 5: score 'high' is not a finite number"),
        ("name,score\na,inf\n", "line 2: score 'inf'"),
        ("name,score\na,\n", "line 2: score ''"),
        ("name;score\na;0.5\nb;0,5\n", "line 3: score '0,5' has a comma"),
        ('name,score\na,"1,234"\n', "thousands"),
        ("name;score\na;850\nb;1.950\n", "line 3: score '1.950' may hold"),
        ("title\nname,score\na,0,5\n", "2 fields in line 3"),
        ("name,value\na,1\n", "no column named score"),
        ("name,score,Score\na,1,2\n", "two columns named 'score'"),
        ("", "no column named name, score"),
        ("name,score\né,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InvalidInputError, match=message):
        table(tmp_path, text).numbers("score")


def test_missing_cells_are_nan_only_where_allowed(tmp_path):
    found = table(tmp_path, "name,score\na,\nb,N/A\nc,1\n").numbers("score", allow_missing=True)
    np.testing.assert_array_equal(found, [np.nan, np.nan, 1])


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(NotFoundError, match="absent"):
        read_table(tmp_path / "absent.csv", ["name"])


def test_names_stay_text_and_numbers_come_back_exactly(tmp_path):
    names = ["=1+1", "@x", "-y", "'=z", 'a,"b"', "NA"]
    scores = np.random.default_rng(0).normal(size=len(names))
    path = tmp_path / "table.csv"
    write_table(pd.DataFrame({"name": names, "score": scores}), path)

    assert not any(line.lstrip('"').startswith(tuple("=+-@")) for line in path.read_text().splitlines())
    found = read_table(path, ["name", "score"])
    assert list(found.text("name")) == names
    assert list(found.numbers("score")) == list(scores)
