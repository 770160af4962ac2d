import pytest

from facegauge.analysis.results import combine, read_results, same_spellings
from facegauge_common.errors import InvalidInputError

HEADER = "model,dataset,kind,metric,value\n"
CLEAN = (
    HEADER
    + "a,LFW,real,accuracy,0.995\na,LFW,real,eer,0.005\na,Mine,synthetic,eer,0.125\nb,LFW,real,tar@1e-4,0.9\n"
)


@pytest.fixture
def read(tmp_path):
    def read_texts(*texts):
        warnings, tables = [], []
        for number, text in enumerate(texts):
            (tmp_path / f"{number}.csv").write_bytes(text.encode())
            tables.append(read_results(tmp_path / f"{number}.csv", warnings))
        return combine(same_spellings(tables, warnings), warnings).to_numpy().tolist(), warnings

    return read_texts


def test_the_clean_table(read):
    rows, warnings = read(CLEAN)
    assert (rows[0], len(rows), warnings) == (["a", "LFW", "real", "accuracy", 0.995, "", "", ""], 4, [])


@pytest.mark.parametrize(
    "texts",
    [
        [
            "\ufeffMy results\r\n\r\n"
            + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n;;;;\r\n")
        ],
        [
            CLEAN.replace(HEADER, HEADER.upper())
            .replace("real", "Real")
            .replace("eer", "EER")
            .replace("tar@1e-4", "TAR@FAR=1E-04")
        ],
        [
            HEADER
            + "a,LFW,real,acc,99.5\na,LFW,real,eer,0.5\na,Mine,synthetic,eer,12.5\nb,LFW,real,tar@1e-4,90"
        ],
        [CLEAN.replace("0.995", "99.5%").replace("0.005", "0.5 %")],
        [CLEAN + "a,LFW,real,accuracy,0.995\nb,Mine,synthetic,eer,n/a\n"],
        [CLEAN, HEADER + "A,lfw,real,accuracy,99.5\n"],
    ],
)
def test_other_forms_read_the_same(read, texts):
    assert read(*texts)[0] == read(CLEAN)[0]


def test_names_that_one_table_tells_apart_stay_apart(read):
    rows, _ = read(HEADER + "a,v1.1,synthetic,eer,0.1\na,v11,synthetic,eer,0.2\n")
    assert [row[1] for row in rows] == ["v1.1", "v11"]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (
            [CLEAN + "b,LFW,real,accuracy,99.1\n"],
            "line 2: value '0.995' may be a fraction, but 99.1 on line 6",
        ),
        ([HEADER + "a,LFW,real,accuracy,99.1\na,LFW,real,eer,0.009\n"], "line 3.*may be a fraction"),
        (
            [CLEAN, HEADER + "a,LFW,real,eer,0.006\n"],
            r"two values of eer on LFW: 0.005 \(.*line 3\) and 0.006",
        ),
        ([HEADER + "a,LFW,real,eer,1.5\na,IJB-C,real,eer,0.05\n"], "line 3.*may be a fraction"),
        ([CLEAN + "b,Mine,real,eer,0.1\n"], "dataset Mine has two values of kind"),
        ([CLEAN + "b,Mine,fake,eer,0.1\n"], "kind 'fake' is not known"),
        ([CLEAN + "b,Mine,synthetic,acuracy,0.1\n"], "Did you mean 'accuracy'"),
        ([CLEAN + "b,Mine,synthetic,eer,-0.1\n"], "line 6.*not a rate"),
        ([CLEAN + "b,Mine,synthetic,eer,995\n"], "line 6.*not a rate"),
        ([HEADER], "no scores"),
        (
            ["convention," + HEADER + "exact,a,LFW,real,eer,0.1\ninsightface,b,LFW,real,eer,0.1\n"],
            "different conventions.*exact.*insightface",
        ),
    ],
)
def test_contradictions_and_doubts_are_refused(read, texts, message):
    with pytest.raises(InvalidInputError, match=message):
        read(*texts)


def test_an_unstated_convention_gives_a_warning(read):
    _, warnings = read(CLEAN, "convention," + HEADER + "exact,c,LFW,real,eer,0.1\n")
    assert "4 scores state no convention" in warnings[0]
