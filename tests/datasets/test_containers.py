import gzip
import multiprocessing
import os
import random
import shutil
import stat
import subprocess
import sys
import tarfile
import tempfile
import unicodedata
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from facegauge.datasets.images import content_digest
from facegauge.datasets.opening import open_images
from facegauge_common.errors import InvalidInputError, LimitError, NotFoundError
from tests.datasets import builders as build
from tests.datasets.opened import benchmark, entry, pairs_of, people_in, said

PEOPLE = build.plain_people(12, 3)
FILES = build.identity_files(PEOPLE)
TREES = {"faces": build.write_folder, "faces.zip": build.write_zip, "faces.tar.gz": build.write_tar}


@pytest.fixture(params=TREES)
def pack(request, tmp_path):
    return lambda files: TREES[request.param](tmp_path / request.param, files)


@pytest.fixture(scope="module")
def from_folder(tmp_path_factory):
    return benchmark(build.write_folder(tmp_path_factory.mktemp("faces"), FILES))


@pytest.mark.parametrize("container", build.CONTAINERS)
def test_every_container_gives_the_same_bytes_digests_and_pairs(container, tmp_path, from_folder):
    path = build.CONTAINERS[container](tmp_path, PEOPLE)
    assert list(people_in(path).values()) == list(PEOPLE.values())
    with benchmark(path, name="another name") as opened:
        images = opened.read(range(len(opened.images)))
        assert opened.digests.tolist() == [content_digest(data) for data in images]
        assert pairs_of(opened) == pairs_of(from_folder)
        assert opened.fingerprint == from_folder.fingerprint
        opened.save_pairs(tmp_path / "saved.csv")
    assert benchmark(path, pairs=tmp_path / "saved.csv").fingerprint == from_folder.fingerprint


def test_real_faces_are_the_same_in_every_container(test_data, tmp_path):
    path = test_data / "faces/digiface_sample.zip"
    with zipfile.ZipFile(path) as archive:
        people = {}
        for name in sorted(archive.namelist()):
            people.setdefault(name.split("/")[1], []).append(archive.read(name))
    expected = benchmark(path).fingerprint
    for name, write in build.CONTAINERS.items():
        (tmp_path / name).mkdir()
        assert benchmark(write(tmp_path / name, people)).fingerprint == expected, name


def test_the_digest_and_the_fingerprint_do_not_change_between_releases(tmp_path):
    assert content_digest(b"abc").hex() == "ba7816bf8f01cfea414140de5dae2223"
    files = {f"{who}/{n}.jpg": f"{who}{n}" for who in "ab" for n in "12"}
    files["pairs.csv"] = "left,right,label,fold\n" + "".join(
        f"{who}/1.jpg,{who}/2.jpg,1,{fold}\na/{fold}.jpg,b/{fold}.jpg,0,{fold}\n"
        for fold, who in enumerate("ab", 1)
    )
    assert benchmark(build.write_folder(tmp_path, files)).fingerprint[:16] == "22bf7d137d38f20a"


def test_clutter_order_and_letter_case_change_nothing(pack, from_folder):
    files = {f"My set é/{name.replace('.png', '.PNG')}": data for name, data in reversed(FILES.items())}
    clutter = [
        "__MACOSX/My set é/p00/._000.png",
        "My set é/p00/._000.png",
        "My set é/.DS_Store",
        "My set é/p01/Thumbs.db",
    ]
    clutter += ["My set é/.ipynb_checkpoints/0.png", "My set é/p02/@eaDir/000.png/thumb.jpg", "README.txt"]
    opened = benchmark(pack(files | dict.fromkeys(clutter, b"junk")))
    assert opened.fingerprint == from_folder.fingerprint
    assert opened.images.names[0] == "p00/000.PNG"
    assert opened.warnings == from_folder.warnings


def test_decomposed_accents_match_a_list_with_composed_ones(pack, tmp_path):
    people = dict(zip(["José Ñ", "Zoë", "李", "Åsa"], PEOPLE.values(), strict=False))
    listed = benchmark(build.write_folder(tmp_path / "composed", build.identity_files(people)))
    listed.save_pairs(tmp_path / "list.csv")
    path = pack(
        {unicodedata.normalize("NFD", name): data for name, data in build.identity_files(people).items()}
    )
    assert people_in(path) == people
    assert pairs_of(benchmark(path, pairs=tmp_path / "list.csv")) == pairs_of(listed)


def test_zip_names_with_backslashes_or_unflagged_utf8(tmp_path):
    people = {"Zo??": PEOPLE["p00"], "b": PEOPLE["p01"]}
    path = build.write_zip(
        tmp_path / "a.zip", {n.replace("/", "\\"): d for n, d in build.identity_files(people).items()}
    )
    path.write_bytes(path.read_bytes().replace(b"Zo??", "Zoë".encode()))
    assert people_in(path) == {"Zoë": PEOPLE["p00"], "b": PEOPLE["p01"]}


def test_a_name_that_is_not_utf8_is_still_read(tmp_path):
    people = {os.fsdecode(b"Jos\xe9"): PEOPLE["p00"], "b": PEOPLE["p01"]}
    for write, name in ((build.write_folder, "faces"), (build.write_tar, "faces.tar")):
        assert list(people_in(write(tmp_path / name, build.identity_files(people)))) == ["Jos%e9", "b"]


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_zip_methods(method, tmp_path):
    assert people_in(build.write_zip(tmp_path / "no_suffix", FILES, method)) == PEOPLE


def test_an_archive_of_the_system_tar_with_links(tmp_path):
    folder = build.write_folder(tmp_path / "faces", FILES)
    (folder / "p00/hard.png").hardlink_to(folder / "p00/000.png")
    (folder / "p00/soft.png").symlink_to("001.png")
    subprocess.run(["tar", "-czf", tmp_path / "faces.tgz", "-C", folder, "."], check=True)
    (folder / "p01/loop").symlink_to(folder)
    expected = PEOPLE | {"p00": PEOPLE["p00"] + PEOPLE["p00"][:2]}
    assert people_in(tmp_path / "faces.tgz") == people_in(folder) == expected


def test_several_archives_in_a_folder_are_one_dataset(tmp_path):
    for part in range(2):
        build.write_zip(tmp_path / f"part{part}.zip", dict(list(FILES.items())[part::2]))
    (tmp_path / "teaser.png").write_bytes(build.png(999))
    assert people_in(tmp_path) == PEOPLE
    assert sum(map(len, people_in(tmp_path, select="part1.zip").values())) == len(FILES) // 2
    assert list(people_in(tmp_path, select="p1*")) == ["p10", "p11"]
    shutil.copy(tmp_path / "part0.zip", tmp_path / "part0 (1).zip")
    with pytest.raises(InvalidInputError, match=r"same names.*part0 \(1\).zip"):
        people_in(tmp_path)


@pytest.mark.parametrize(
    "name", ["../evil.png", "/etc/evil.png", "a/../../evil.txt", "..\\evil.png", "C:/evil.png"]
)
@pytest.mark.parametrize("archive", ["faces.zip", "faces.tar.gz"])
def test_entries_outside_the_archive_are_refused(archive, name, tmp_path):
    with pytest.raises(InvalidInputError, match=r"points outside it: .*evil"):
        benchmark(TREES[archive](tmp_path / archive, FILES | {name: b"x"}))


def test_links_outside_the_archive_are_refused(tmp_path):
    with tarfile.open(build.write_tar(tmp_path / "a.tar", FILES), "a") as archive:
        link = tarfile.TarInfo("p00/link.png")
        link.type, link.linkname = tarfile.SYMTYPE, "../../secret.png"
        archive.addfile(link)
    with zipfile.ZipFile(build.write_zip(tmp_path / "a.zip", FILES), "a") as archive:
        link = zipfile.ZipInfo("p00/link.png")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, str(tmp_path / "secret.png"))
    for name in ("a.tar", "a.zip"):
        with pytest.raises(InvalidInputError, match=r"link that points outside it: 'p00/link.png'"):
            benchmark(tmp_path / name)


def test_an_image_past_the_size_limit_is_refused_by_name(pack):
    with pytest.raises(LimitError, match=r"p00/000.png has 67,108,865 bytes"):
        people_in(pack(FILES | {"p00/000.png": bytes((64 << 20) + 1)}))


def test_a_tar_that_is_cut_between_members_is_refused(tmp_path):
    path = build.write_tar(tmp_path / "faces.tar", FILES)
    path.write_bytes(path.read_bytes()[: 30 * 1024])
    with pytest.raises(InvalidInputError, match=r"faces.tar cannot be read"):
        benchmark(path)


def test_a_compressed_tar_with_a_list_is_read_twice_and_only_what_is_needed_is_kept(tmp_path, monkeypatch):
    people = {f"p{who}": [random.Random(who * 9 + n).randbytes(5000) for n in range(4)] for who in range(50)}
    lines = [
        f"{int(mated)} {a}/{i:03d}.jpg {b}/{j:03d}.jpg\n"
        for (a, i), (b, j), mated in build.some_pairs(people, 5)
    ]
    path = build.write_tar(
        tmp_path / "faces.tar.gz", build.identity_files(people) | {"x_ann.txt": "".join(lines)}
    )
    unpacked, read = [], gzip._GzipReader.read
    monkeypatch.setattr(
        gzip._GzipReader, "read", lambda *args: unpacked.append(len(data := read(*args))) or data
    )
    spools, temporary_file = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **how: spools.append(temporary_file(**how)) or spools[-1]
    )
    with benchmark(path) as opened:
        pairs_of(opened)
        passes = sum(unpacked) / len(gzip.decompress(path.read_bytes()))
        status = os.fstat(spools[-1].fileno())
    assert 1 < passes < 2.1
    assert (status.st_size, status.st_nlink, status.st_mode & 0o077) == (5000 * len(opened.images), 0, 0)
    assert spools[-1].closed


def test_an_image_that_changes_during_a_run_is_not_handed_over(tmp_path):
    opened = benchmark(build.write_folder(tmp_path, FILES))
    (tmp_path / "p00/000.png").write_bytes(build.png(999))
    with pytest.raises(InvalidInputError, match=r"p00/000.png changed"):
        opened.read([0])


def _send_all(sets, connection):
    connection.send([images.read(range(len(images))) for images in sets])


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_threads_and_worker_processes_read_every_container(start, tmp_path):
    sets = []
    for name, write in build.CONTAINERS.items():
        (tmp_path / name).mkdir()
        sets.append(open_images(entry(write(tmp_path / name, PEOPLE))))
    expected = list(FILES.values())
    receiver, sender = multiprocessing.Pipe()
    worker = multiprocessing.get_context(start).Process(target=_send_all, args=(sets, sender))
    worker.start()
    sender.close()
    assert receiver.recv() == [expected] * len(sets)
    worker.join()
    with ThreadPoolExecutor(4) as threads:
        for images in sets:
            assert list(threads.map(images.read, [range(len(images))] * 4)) == [expected] * 4


def test_caps_for_training_are_seeded_and_nested(tmp_path):
    spec = entry(build.write_zip(tmp_path / "faces.zip", FILES))
    small, large, other = (
        open_images(spec, max_identities=most, max_per_identity=2, seed=seed)
        for most, seed in ((3, 0), (6, 0), (3, 1))
    )
    assert small.identities.tolist() == [0, 0, 1, 1, 2, 2]
    assert set(small.names) < set(large.names)
    assert set(small.names) != set(other.names)
    assert small.read(range(6)) == [FILES[name] for name in small.names]


def test_webdataset_keys_with_dots_and_keys_that_restart_in_each_shard(tmp_path):
    for shard, who in enumerate(["p00", "p01"]):
        files = {}
        for n, data in enumerate(PEOPLE[who]):
            files |= {f"{n}_x0.70.png" if shard else f"a{n}.face.png": data}
            files |= {f"{n}_x0.70.cls" if shard else f"a{n}.cls": f"{shard}\n"}
        build.write_tar(tmp_path / f"{shard}.tar", files)
    assert people_in(tmp_path) == {"0": PEOPLE["p00"], "1": PEOPLE["p01"]}
    shutil.copy(tmp_path / "1.tar", tmp_path / "2.tar")
    assert people_in(tmp_path)["1"] == PEOPLE["p01"] * 2
    build.write_tar(tmp_path / "3.tar", {"x.png": b"x", "y.png": b"y", "y.cls": "1"})
    with pytest.raises(InvalidInputError, match=r"no .cls label for 3.tar/x.png"):
        people_in(tmp_path)


def test_parquet_columns_splits_and_shards(tmp_path):
    build.write_parquet(tmp_path, PEOPLE, shards=3)
    build.write_parquet(tmp_path, build.plain_people(2), split="test")
    with pytest.raises(InvalidInputError, match=r"data/test-.*data/train-.*select"):
        people_in(tmp_path)
    assert people_in(tmp_path, select="train-*") == PEOPLE
    (tmp_path / "data/train-00001-of-00003.parquet").unlink()
    with pytest.raises(InvalidInputError, match="2 of 3 shards"):
        people_in(tmp_path, select="train-*")

    rows = [{"jpg": data, "mask": b"", "who": path[:3]} for _, path, data in build.samples(PEOPLE)]
    pq.write_table(pa.Table.from_pylist(rows), path := tmp_path / "plain.parquet")
    with pytest.raises(InvalidInputError, match=r"jpg, mask.*image_column"):
        people_in(path)
    with pytest.raises(InvalidInputError, match="label_column"):
        people_in(path, image_column="jpg")
    assert people_in(path, image_column="jpg", label_column="who") == PEOPLE


def test_a_training_folder_with_benchmarks_beside_its_records(tmp_path):
    build.write_folder(tmp_path, build.recordio_files(PEOPLE))
    build.write_bin(tmp_path / "lfw.bin", PEOPLE, build.some_pairs(PEOPLE, 10))
    assert list(people_in(tmp_path).values()) == list(people_in(tmp_path / "train.idx").values())
    with pytest.raises(InvalidInputError, match=r"train.rec, lfw.bin.*select"):
        benchmark(tmp_path)
    assert "20 pairs in place of 6,000" in said(benchmark(tmp_path, select="lfw.bin"))


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.zip", b"", "is empty"),
        ("a.parquet", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("a.zip", b"<html>Sign in</html>", "cannot be read"),
        ("a.rar", b"Rar!\x1a\x07", "not a dataset"),
        ("a.png", build.png(1), "one image"),
    ],
)
def test_files_that_are_no_dataset(name, data, message, tmp_path):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InvalidInputError, match=f"{name}.*{message}"):
        benchmark(tmp_path / name)


def test_a_missing_path_and_an_empty_folder(tmp_path):
    (tmp_path / "faces").mkdir()
    with pytest.raises(NotFoundError, match="Did you mean 'faces'"):
        benchmark(tmp_path / "face")
    with pytest.raises(InvalidInputError, match="holds no images"):
        benchmark(tmp_path / "faces")


def test_a_hub_source_is_read_from_the_hub_cache(tmp_path):
    repository, commit = tmp_path / "datasets--owner--faces", "0" * 40
    build.write_folder(repository, {"refs/main": commit})
    build.write_parquet(repository / "snapshots" / commit, PEOPLE)
    result = subprocess.run(
        [sys.executable, "-m", "facegauge", "datasets", "inspect", "hf:owner/faces/data"],
        env=os.environ | {"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"},
        capture_output=True,
        text=True,
    )
    assert "36 images of 12 identities" in result.stdout, result.stderr
