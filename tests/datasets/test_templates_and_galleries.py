import numpy as np
import pytest
from scipy.io import loadmat

from facegauge_common.errors import InvalidInputError, NotFoundError
from tests.datasets import builders as build
from tests.datasets.opened import benchmark, said

PEOPLE = build.plain_people(4, 6)
OWNERS = {data: name for name, images in PEOPLE.items() for data in images}
POINTS = {data: np.arange(10) + n for n, data in enumerate(OWNERS)}
IJB = build.ijb_files(PEOPLE, per_template=3, landmarks=POINTS)
META = "IJBC/meta/ijbc_"
DISTRACTORS = [build.png(1000 + n) for n in range(5)]


def _ijb(tmp_path, name=None, change=None, **options):
    changed = {META + name: change(IJB[META + name])} if name else {}
    return benchmark(build.write_zip(tmp_path / "ijb.zip", IJB | changed), **options)


@pytest.mark.parametrize(("name", "write"), [("set", build.write_folder), ("set.tar.gz", build.write_tar)])
def test_ijb(name, write, tmp_path):
    opened = benchmark(write(tmp_path / name, IJB))
    protocol = opened.protocol
    images = opened.read(protocol.images)
    templates = [
        {data for data, own in zip(images, protocol.templates, strict=True) if own == t} for t in range(8)
    ]
    assert templates == [set(own[start : start + 3]) for own in PEOPLE.values() for start in (0, 3)]
    assert opened.landmarks[protocol.images].reshape(-1, 10).tolist() == [
        POINTS[data].tolist() for data in images
    ]
    faceness = {
        line.split()[0]: float(line.split()[-1]) for line in IJB[META + "name_5pts_score.txt"].splitlines()
    }
    assert protocol.faceness == pytest.approx(
        [faceness[name] for name in opened.images.names[protocol.images]]
    )
    assert sorted(np.bincount(protocol.media)) == [1] * 8 + [2] * 8
    pairs = list(zip(protocol.left, protocol.right, protocol.mated, strict=True))
    assert pairs == [(2 * a, 2 * b + 1, a == b) for a in range(4) for b in range(4)]
    searches = [
        (s.name, s.templates.tolist(), s.subjects.tolist()) for s in (*protocol.galleries, protocol.probes)
    ]
    assert searches == [
        ("G1", [0, 4], [0, 2]),
        ("G2", [2, 6], [1, 3]),
        ("probe_mixed", [1, 3, 5, 7], [0, 1, 2, 3]),
    ]
    assert (opened.format, opened.align, opened.comparable) == ("ijb", "landmarks", False)
    assert "differs from the official IJB-C: 24 template images in place of 469,375" in said(opened)
    assert opened.fingerprint == _ijb(tmp_path).fingerprint


@pytest.mark.parametrize("name", ["face_tid_mid.txt", "name_5pts_score.txt"])
def test_meta_files_in_different_orders_are_joined_by_name(name, tmp_path):
    opened = _ijb(tmp_path, name, lambda text: "".join(reversed(text.splitlines(keepends=True))))
    assert opened.fingerprint == _ijb(tmp_path).fingerprint
    assert "joined by name" in said(opened)


@pytest.mark.parametrize("name", ["face_tid_mid.txt", "name_5pts_score.txt", "template_pair_label.txt"])
def test_meta_files_that_were_saved_again(name, tmp_path):
    opened = _ijb(
        tmp_path, name, lambda text: "\ufeffA title\n" + text.replace(" ", " \t").replace("\n", " \r\n")
    )
    assert opened.fingerprint == _ijb(tmp_path).fingerprint


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("name_5pts_score.txt", "24.png", "25.png", "one line each for 24.png"),
        ("name_5pts_score.txt", "24.png 23.0000", "24.png nan", "24.png must have one set of landmarks"),
        ("template_pair_label.txt", "3 10 1", "3 11 1", "names the template 11"),
        ("template_pair_label.txt", "3 10 1", "3 -7 1", "names the template -7"),
        ("template_pair_label.txt", "3 10 1", "3 2147483647 1", "names the template 2147483647"),
        ("template_pair_label.txt", "3 10 1", "3 10 2", "line 1: '3 10 2'"),
        ("template_pair_label.txt", " 1\n", " 0\n", "only one class"),
        ("1N_probe_mixed.csv", "10,100,img/0", "10,101,img/0", "template 10 two subjects"),
    ],
)
def test_bad_meta_files(name, old, new, message, tmp_path):
    with pytest.raises(InvalidInputError, match=message):
        _ijb(tmp_path, name, lambda text: text.replace(old, new))


def test_landmarks_and_faceness_are_part_of_the_fingerprint(tmp_path):
    changes = [str, lambda text: text.replace("24.png 23.0", "24.png 23.5"), lambda text: text[:-7] + "0.1\n"]
    assert len({_ijb(tmp_path, "name_5pts_score.txt", change).fingerprint for change in changes}) == 3


def test_a_download_with_both_ijb_sets(tmp_path):
    path = build.write_tar(tmp_path / "ijb.tar", IJB | build.ijb_files(build.plain_people(2, 4), "ijbb"))
    with pytest.raises(InvalidInputError, match=r"IJBB/meta.*IJBC/meta.*select"):
        benchmark(path)
    opened = benchmark(path, select="IJBB")
    assert [gallery.name for gallery in opened.protocol.galleries] == ["S1", "S2"]
    assert (len(opened.images), "official IJB-B" in said(opened)) == (8, True)


@pytest.mark.parametrize("header", ["template1,template2,same\n", ""])
def test_a_users_own_templates(header, tmp_path):
    members = "Image;Template;Subject;Role\n" + "".join(
        f"{who}/{n:03d}.png;{who}{role};{who};{role}\n"
        for who in ("p00", "p01")
        for role, numbers in (("gallery", (0, 1)), ("probe", (1, 2)))
        for n in numbers
    )
    pairs = header + "p00gallery,p00probe,yes\np00gallery,p01probe,no\n"
    build.write_folder(
        tmp_path, build.identity_files(PEOPLE, "img/") | {"templates.csv": members, "pairs.csv": pairs}
    )
    opened = benchmark(tmp_path)
    protocol = opened.protocol
    assert opened.read(protocol.images) == [PEOPLE[who][n] for who in ("p00", "p01") for n in (0, 1, 1, 2)]
    assert protocol.templates.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    assert len(set(zip(protocol.templates, protocol.media, strict=True))) == 8
    assert [side.tolist() for side in (protocol.left, protocol.right, protocol.mated)] == [
        [0, 0],
        [1, 3],
        [True, False],
    ]
    assert (protocol.galleries[0].templates.tolist(), protocol.probes.subjects.tolist()) == ([0, 2], [0, 1])
    assert (opened.align, opened.landmarks, set(protocol.faceness)) == ("none", None, {1})


def _assert_search(opened, probes, gallery, distractors):
    protocol = opened.protocol
    assert [opened.read(part) for part in (protocol.probes, protocol.gallery, protocol.distractors)] == [
        probes,
        gallery,
        distractors,
    ]
    mates = protocol.probe_identities[:, None] == protocol.gallery_identities
    assert mates.tolist() == [[OWNERS[a] == OWNERS[b] for b in gallery] for a in probes]
    assert (opened.images.identities[protocol.distractors] == -1).all()


@pytest.mark.parametrize("has_lists", [True, False])
def test_tinyface(has_lists, tmp_path):
    files = build.tinyface_files(PEOPLE, DISTRACTORS) | {"tinyface/Training_Set/1/1_1.png": b"x"}
    opened = benchmark(
        build.write_zip(tmp_path / "a.zip", {n: d for n, d in files.items() if has_lists or ".mat" not in n})
    )
    _assert_search(opened, list(OWNERS)[1::2], list(OWNERS)[::2], DISTRACTORS)
    assert (opened.format, opened.align) == ("tinyface", "none")


def test_tinyface_without_distractors_or_on_raw_images_is_not_comparable(tmp_path):
    opened = benchmark(build.write_folder(tmp_path, build.tinyface_files(build.plain_people(size=(20, 24)))))
    assert (opened.align, opened.comparable) == ("resize", False)
    assert "0 distractors in place of 153,428" in opened.warnings[0]
    assert "specially padded" in opened.warnings[1]
    (tmp_path / "tinyface/Testing_Set/Probe/2_1.png").unlink()
    with pytest.raises(NotFoundError, match=r"Probe/2_1.png"):
        benchmark(tmp_path)


def test_the_real_tinyface_lists(test_data, tmp_path):
    files = {}
    for role, folder in (("probe", "Probe"), ("gallery", "Gallery_Match")):
        path = test_data / f"protocols/tinyface/{folder.lower()}_img_ID_pairs.mat"
        files |= {path.name: path.read_bytes()} | {
            f"{folder}/{cell[0][0]}": cell[0][0] for cell in loadmat(path)[f"{role}_set"]
        }
    opened = benchmark(build.write_zip(tmp_path / "a.zip", files))
    assert (len(opened.protocol.probes), len(opened.protocol.gallery), len(opened.images.identity_names)) == (
        3728,
        4443,
        2569,
    )
    assert "official TinyFace: 0 distractors in place of 153,428." in said(opened)
    assert "differently" not in said(opened)


@pytest.mark.parametrize(("layout", "pattern"), [("{}/{}/{}.png", None), ("{}/{}_{}.png", "<id>_<n>")])
def test_probe_and_gallery_folders(layout, pattern, tmp_path):
    files = {layout.format("set/Probes", who, 1): own[1] for who, own in PEOPLE.items()}
    files |= {layout.format("set/gallery", who, 0): own[0] for who, own in list(PEOPLE.items())[1:]}
    path = build.write_tar(tmp_path / "a.tar.gz", files | {"set/distractors/x.png": DISTRACTORS[0]})
    opened = benchmark(path, pattern=pattern)
    _assert_search(opened, list(OWNERS)[1::6], list(OWNERS)[6::6], DISTRACTORS[:1])
    assert "1 of the 4 probes have no mate" in said(opened)
    if pattern:
        with pytest.raises(InvalidInputError, match="pattern"):
            benchmark(path)


def test_probes_that_match_nobody_or_are_in_the_gallery(tmp_path):
    build.write_folder(tmp_path, {"probe/a/1.png": b"1", "gallery/b/1.png": b"2"})
    with pytest.raises(InvalidInputError, match="no probe's identity is in the gallery"):
        benchmark(tmp_path)
    build.write_folder(tmp_path, {"gallery/a/1.png": b"1"})
    assert "1 probes are the same file" in said(benchmark(tmp_path))
