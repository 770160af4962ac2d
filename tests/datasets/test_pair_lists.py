import zipfile

import numpy as np
import pytest

from facegauge_common.errors import InvalidInputError, NotFoundError
from tests.datasets import builders as build
from tests.datasets.opened import as_bytes, benchmark, pairs_of, said

PEOPLE = {f"Ann_{name}": images for name, images in build.plain_people(6, 4).items()}
IN_TURN = build.some_pairs(PEOPLE, 20)
MATED, NON_MATED = IN_TURN[::2], IN_TURN[1::2]
IN_FOLDS = [pair for at in range(0, 20, 2) for pair in MATED[at : at + 2] + NON_MATED[at : at + 2]]
TEN_BLOCKS = np.repeat(range(10), 4).tolist()


def _path(face):
    return f"{face[0]}/{face[0]}_{face[1] + 1:04d}.png"


def _ann(pairs, prefix=""):
    return "".join(f"{int(mated)} {prefix}{_path(a)} {prefix}{_path(b)}\n" for a, b, mated in pairs)


def _lfw(header, pairs):
    rows = [(a, i + 1, j + 1) if mated else (a, i + 1, b, j + 1) for (a, i), (b, j), mated in pairs]
    return "".join("\t".join(map(str, row)) + "\n" for row in [header, *rows])


def _tagged(tags):
    pairs = zip(MATED + NON_MATED, [*tags, *[0] * 20], strict=True)
    return "".join(f"{_path(face)} {tag}\n" for pair, tag in pairs for face in pair[:2])


LIST_FILES = {_path((name, n)): data for name, images in PEOPLE.items() for n, data in enumerate(images)}
LISTS = {
    "pair-list": _ann(IN_FOLDS),
    "lfw": _lfw((10, 2), IN_FOLDS),
    "calfw": _tagged(np.repeat(range(1, 11), 2)),
    "cplfw": _tagged([1] * 20),
    "pair-table": "left,right,label,fold\n"
    + "".join(
        f"{_path(a)},{_path(b)},{int(mated)},{n // 4 + 1}\n" for n, (a, b, mated) in enumerate(IN_FOLDS)
    ),
}


@pytest.fixture(scope="module")
def faces(tmp_path_factory):
    return build.write_zip(
        tmp_path_factory.mktemp("faces") / "faces.zip", {f"wrap/{n}": d for n, d in LIST_FILES.items()}
    )


@pytest.fixture
def with_list(faces, tmp_path):
    def open_list(text, file="list.txt", **options):
        (tmp_path / file).write_bytes(text.encode())
        return benchmark(faces, pairs=tmp_path / file, **options)

    return open_list


def _by_fold(opened):
    pairs = pairs_of(opened)
    return [pairs[at] for at in np.argsort(opened.protocol.folds, kind="stable")], sorted(
        opened.protocol.folds
    )


RESAVED = {
    "as it is": lambda text: text,
    "on Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
    "with a title and blank lines": lambda text: "My pairs\n\n" + text.replace("\n", "\n\n"),
    "with semicolons": lambda text: text.translate(str.maketrans(" \t,", ";;;")).replace("\n", ";\n"),
    "in capitals": str.upper,
    "for another file type": lambda text: text.replace(".png", ".bmp"),
}


@pytest.mark.parametrize("resave", RESAVED)
@pytest.mark.parametrize("format", LISTS)
def test_each_list_gives_its_pairs_and_folds(format, resave, with_list):
    opened = with_list(RESAVED[resave](LISTS[format]))
    assert opened.format == format
    assert _by_fold(opened) == (as_bytes(PEOPLE, IN_FOLDS), TEN_BLOCKS)
    assert len(opened.images.identity_names) == 6
    assert (opened.align, opened.sampled, opened.warnings) == ("none", False, ())


@pytest.mark.parametrize("header", ["", "label path1 path2\n", "same first second\n", "20\n"])
def test_twenty_lines_are_twenty_pairs_with_or_without_a_header(header, with_list):
    assert pairs_of(with_list(header + _ann(IN_TURN[:20]))) == as_bytes(PEOPLE, IN_TURN[:20])


def test_a_list_sorted_by_label_gets_balanced_folds_whatever_its_order(with_list):
    opened, backwards = with_list(_ann(MATED + NON_MATED)), with_list(_ann((MATED + NON_MATED)[::-1]))
    for mated in (True, False):
        assert np.bincount(opened.protocol.folds[opened.protocol.mated == mated]).tolist() == [2] * 10
    assert "10 balanced folds were made" in said(opened)
    assert opened.protocol.folds.tolist() == backwards.protocol.folds[::-1].tolist()


@pytest.mark.parametrize("archive", [None, "all.zip"])
def test_paths_start_at_the_list_or_at_the_folder_named_after_it(archive, tmp_path):
    others = {name: build.png(1000 + n) for n, name in enumerate(LIST_FILES)}
    files = {
        f"data/{folder}/{n}": d for folder, own in (("A", others), ("X", LIST_FILES)) for n, d in own.items()
    }
    files |= {
        "data/X_ann.txt": _ann(IN_TURN),
        "data/real_ann.txt": _ann(IN_TURN, "X/"),
        "lists/up.txt": _ann(IN_TURN, "../data/X/"),
    }
    path = build.write_zip(tmp_path / archive, files) if archive else build.write_folder(tmp_path, files)
    opened = [benchmark(path, pairs=name) for name in ("X_ann.txt", "real_ann.txt", "up.txt")]
    if not archive:
        opened += [benchmark(path / name) for name in files if name.endswith(".txt")]
        opened += [benchmark(path / "data/X", pairs=path / name) for name in files if name.endswith(".txt")]
    assert all(pairs_of(each) == as_bytes(PEOPLE, IN_TURN) for each in opened)
    with pytest.raises(InvalidInputError, match=r"X_ann.txt, data/real_ann.txt.*`pairs:`"):
        benchmark(path)


def test_a_list_for_another_folder_is_not_matched_by_file_name_alone(with_list):
    assert pairs_of(with_list(_ann(IN_TURN, "/home/me/wrap/"))) == as_bytes(PEOPLE, IN_TURN)
    with pytest.raises(NotFoundError, match="lacks 24 of the 24 images"):
        with_list(_ann(IN_TURN, "other/"))


def test_two_copies_of_the_images_must_be_chosen_between(tmp_path):
    files = {f"set/{copy}/{n}": d for copy in ("aligned images", "images") for n, d in LIST_FILES.items()}
    path = build.write_tar(tmp_path / "set.tar.gz", files | {"set/pairs_CALFW.txt": LISTS["calfw"]})
    with pytest.raises(InvalidInputError, match=r"set/aligned images, set/images.*select"):
        benchmark(path)
    opened = benchmark(path, select="aligned images")
    assert "differs from the official CALFW: 40 pairs" in said(opened)


def test_missing_images_are_named(tmp_path):
    files = {name: data for name, data in LIST_FILES.items() if name != "Ann_p02/Ann_p02_0003.png"}
    with pytest.raises(
        NotFoundError, match=r"lacks 1 of the 24 images .*pairs.txt names: Ann_p02/Ann_p02_0003"
    ):
        benchmark(build.write_folder(tmp_path, files | {"pairs.txt": LISTS["lfw"]}))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (_ann(MATED), "20 mated and 0 non-mated"),
        (_ann(IN_TURN) + "2 a.png b.png\n", "line 41: '2 a.png b.png' is not `label path path`"),
        ("1 a.png\n" + _ann(IN_TURN), "line 1: "),
        (_lfw((10, 2), IN_FOLDS[:-1]), "39 pairs, but its header promises 40"),
        (_lfw((10, 2), MATED + NON_MATED), "fold 1 has pairs of only one class"),
        (LISTS["calfw"].split("\n", 1)[1], "line 3: two lines make a pair"),
        (LISTS["pair-table"].replace(",1,1\n", ",maybe,1\n"), "line 2: label 'maybe'"),
        (LISTS["pair-table"].replace(",1,1\n", ",1,1.5\n"), "line 2: fold '1.5'"),
        (LISTS["pair-table"].replace("label", "thing"), "label"),
        ("", "is not a pair list"),
    ],
)
def test_bad_lists(text, message, with_list):
    with pytest.raises(InvalidInputError, match=f"list.txt.*{message}"):
        with_list(text)


def test_warnings_about_a_list(with_list, tmp_path):
    a, b, _ = MATED[0]
    warnings = said(with_list(_ann([*IN_TURN, (b, a, False), (a, a, True)])))
    for expected in (
        "1 of the 42 pairs repeat",
        "both as mated and as non-mated",
        "same image on both",
        "label that disagrees",
    ):
        assert expected in warnings
    assert "opposite" in said(with_list(_ann([(a, b, not mated) for a, b, mated in IN_TURN])))
    crowd = {f"other{n}/1.png": b"x" for n in range(94)}
    path = build.write_zip(tmp_path / "crowd.zip", LIST_FILES | crowd | {"pairs.txt": LISTS["pair-list"]})
    assert "covers only 6 of the set's 100 identities" in said(benchmark(path))


def test_folds_can_be_chosen(with_list):
    opened = with_list(LISTS["lfw"], folds=[2, 4])
    assert pairs_of(opened) == as_bytes(PEOPLE, IN_FOLDS[4:8] + IN_FOLDS[12:16])
    assert opened.protocol.folds.tolist() == [0] * 4 + [1] * 4
    assert not opened.comparable
    for folds, message in (([11, 1], "no fold 11"), ([1], "leaves one fold")):
        with pytest.raises(InvalidInputError, match=message):
            with_list(LISTS["lfw"], folds=folds)


def test_development_lists_fit_on_one_and_test_on_the_other(with_list, faces, tmp_path):
    train, test = MATED[:12] + NON_MATED[:12], MATED[12:] + NON_MATED[12:]
    alone = with_list(_lfw((8,), test), "pairsDevTest.txt")
    assert not alone.protocol.fit_and_test
    assert "8 balanced folds" in said(alone)
    (tmp_path / "pairsDevTrain.txt").write_text(_lfw((12,), train))
    opened = with_list(_lfw((8,), test), "pairsDevTest.txt")
    assert pairs_of(opened) == as_bytes(PEOPLE, train + test)
    assert (opened.protocol.fit_and_test, opened.protocol.folds.tolist()) == (True, [0] * 24 + [1] * 16)
    assert with_list(_ann(test), fit_pairs=tmp_path / "pairsDevTrain.txt").fingerprint == opened.fingerprint
    opened.save_pairs(tmp_path / "saved.csv")
    assert benchmark(faces, pairs=tmp_path / "saved.csv").fingerprint == opened.fingerprint


def test_raw_photos_are_detected_and_not_squeezed(tmp_path):
    files = {name: build.png(n, (250, 250)) for n, name in enumerate(LIST_FILES)}
    build.write_folder(tmp_path, files | {"pairs.txt": LISTS["lfw"], "pairsDevTest.txt": "unused"})
    assert benchmark(tmp_path).align == "detect"
    assert benchmark(tmp_path, align="resize").align == "resize"


@pytest.mark.parametrize(
    "option", [{"pooling": "N0D1"}, {"sample": 100}, {"align": "landmarks"}, {"format": "identities"}]
)
def test_options_that_cannot_apply_are_refused(option, with_list):
    with pytest.raises(InvalidInputError, match=next(iter(option))):
        with_list(LISTS["lfw"], **option)


def test_agedb(tmp_path):
    def name(face):
        return f"{face[0][-2:]}_{face[0]}_{face[1]}_30_f"

    splits = np.empty((10, 1), object)
    for fold in range(10):
        pairs, own = np.empty((2, 4), object), IN_FOLDS[4 * fold : 4 * fold + 4]
        for side, column in np.ndindex(2, 4):
            pairs[side, column] = {"name": name(own[column][side]), "age": 30}
        splits[fold, 0] = {"pairs": pairs, "annot": np.array([[1 if pair[2] else -1 for pair in own]])}
    images = {
        f"03_Protocol_Images/{name((who, n))}.png": d
        for who, own in PEOPLE.items()
        for n, d in enumerate(own)
    }
    build.write_tar(tmp_path / "03_Protocol_Images.tar", images)
    build.write_folder(
        tmp_path,
        {
            "04_FINAL_protocol_30_years.mat": build.mat_bytes({"splits": splits}),
            "04_FINAL_protocol_5_years.mat": b"x",
        },
    )
    opened = benchmark(tmp_path)
    assert (opened.format, len(opened.images.identity_names)) == ("agedb-30", 6)
    assert (pairs_of(opened), opened.protocol.folds.tolist()) == (as_bytes(PEOPLE, IN_FOLDS), TEN_BLOCKS)
    with pytest.raises(InvalidInputError, match=r"5_years.mat is not AgeDB's protocol"):
        benchmark(tmp_path, pairs="04_FINAL_protocol_5_years.mat")


def test_cfp_with_a_missing_fold(tmp_path):
    lists = {
        side: [
            f"Data/Images/{who:03d}/{pose}/{n:02d}.png" for who in range(1, 7) for n in range(1, count + 1)
        ]
        for side, pose, count in (("F", "frontal", 2), ("P", "profile", 1))
    }
    images = {path: build.png(n) for n, path in enumerate(lists["F"] + lists["P"])}
    files = {path: data for path, data in images.items() if "/003/" not in path and "/004/" not in path}
    for side, paths in lists.items():
        files[f"Protocol/Pair_list_{side}.txt"] = "".join(
            f"{n} ../{path}\n" for n, path in enumerate(paths, 1)
        )
    for at, fold in enumerate(["1", "02", "10"]):
        for split, same, diff in (("FP", 2 * at + 1, 2 * at + 2), ("FF", 4 * at + 2, 4 * at + 3)):
            files[f"Protocol/Split/{split}/{fold}/same.txt"] = f"{4 * at + 1},{same}\n"
            files[f"Protocol/Split/{split}/{fold}/diff.txt"] = f"{4 * at + 1} {diff}\n"
    build.write_folder(tmp_path, files)
    for name, side, rights in (("CFP", "P", [0, 1, 4, 5]), ("CFP-FF", "F", [1, 2, 9, 10])):
        opened = benchmark(tmp_path, name=name)
        assert opened.read(opened.protocol.right) == [images[lists[side][n]] for n in rights]
        assert opened.read(opened.protocol.left) == [images[lists["F"][n]] for n in (0, 0, 8, 8)]
        assert "folds are missing (2)" in opened.warnings[0]
        assert not opened.comparable
    (tmp_path / "Data/Images/001/profile/01.png").unlink()
    with pytest.raises(NotFoundError, match=r"001/profile/01.png"):
        benchmark(tmp_path)


def test_the_real_lfw_list(test_data):
    opened = benchmark(test_data / "faces/lfw_112.zip", pairs=test_data / "protocols/lfw_pairs.txt")
    protocol, identities = opened.protocol, opened.images.identities
    assert (len(opened.images), len(opened.images.identity_names)) == (7701, 4281)
    assert protocol.mated.tolist() == ([True] * 300 + [False] * 300) * 10
    assert (
        len(set(zip(identities[[*protocol.left, *protocol.right]], np.tile(protocol.folds, 2), strict=True)))
        == 4281
    )
    assert opened.images.names[protocol.right[0]] == "Abel_Pacheco/Abel_Pacheco_0004.jpg"
    assert opened.comparable
    assert "match those of the official LFW" in said(opened)


@pytest.mark.parametrize("format", ["cfp-fp", "cfp-ff"])
def test_the_real_cfp_files(format, test_data):
    opened = benchmark(test_data / "faces/cfp.zip", format=format)
    assert np.bincount(opened.protocol.folds).tolist() == [700, 700]
    assert (opened.align, opened.comparable, len(opened.images.identity_names)) == ("detect", False, 100)
    assert "folds are missing (3, 4, 5, 6, 7, 8, 9, 10)" in opened.warnings[0]
    assert "disagrees" not in said(opened)
    assert (
        benchmark(test_data / "faces/cfp.zip", format=format, folds=[1, 2]).fingerprint == opened.fingerprint
    )


def test_the_real_cplfw_list(test_data, tmp_path):
    path = test_data / "protocols/pairs_CPLFW.txt"
    names = path.read_text().split()[2::2]
    files = {f"cplfw/aligned images/{name}": name for name in names}
    opened = benchmark(build.write_zip(tmp_path / "a.zip", files, zipfile.ZIP_STORED), pairs=path)
    assert opened.images.names[opened.protocol.left].tolist() == names[::2]
    assert opened.protocol.folds.tolist() == np.repeat(range(10), 300).tolist() * 2
    assert opened.notes == ("The counts match those of the official CPLFW.",)


@pytest.mark.parametrize("name", ["SynFace", "Vec2Face", "lfw"])
def test_the_heads_of_real_ann_lists(name, test_data, tmp_path):
    text = (
        test_data / f"protocols/ann_heads/{name}_ann.head.txt"
    ).read_text() + "0 x/1.jpg y/1.jpg\n0 x/2.jpg y/2.jpg\n"
    rows = [line.split() for line in text.splitlines()]
    build.write_folder(
        tmp_path, {f"{name}/{path}": path for row in rows for path in row[1:]} | {f"{name}_ann.txt": text}
    )
    assert pairs_of(benchmark(tmp_path / f"{name}_ann.txt")) == [
        (a.encode(), b.encode(), same == "1") for same, a, b in rows
    ]
