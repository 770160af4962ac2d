"""The two binary formats that facegauge parses itself: RecordIO and `.bin`."""

import io
import pickle
import struct

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from facegauge.datasets.containers.pickled import read_bin
from facegauge.datasets.containers.reading import Source, Spool
from facegauge.datasets.containers.recordio import read_record
from facegauge_common.errors import InvalidInputError
from tests.datasets import builders as build
from tests.datasets.opened import as_bytes, benchmark, pairs_of, people_in, said

PEOPLE = build.plain_people(6, 4)
PAIRS = build.some_pairs(PEOPLE, 20)
IMAGES = [image for pair in as_bytes(PEOPLE, PAIRS) for image in pair[:2]]
SAME = [mated for _, _, mated in PAIRS]


@pytest.mark.parametrize(
    ("written_by_mxnet", "payload"),
    [
        ("0a23d7ce 05000000 61626364 65000000", b"abcde"),
        ("0a23d7ce 04000020 41424344 0a23d7ce 02000060 45460000", b"ABCD\x0a\x23\xd7\xceEF"),
    ],
)
def test_records_as_the_real_library_writes_them(written_by_mxnet, payload):
    assert read_record(io.BytesIO(bytes.fromhex(written_by_mxnet))) == payload
    assert build.record_frames(payload) == bytes.fromhex(written_by_mxnet)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.lists(st.just(build.RECORD_MAGIC) | st.binary(max_size=5)).map(b"".join), max_size=4))
def test_any_payloads_come_back(payloads):
    stream = io.BytesIO(b"".join(map(build.record_frames, payloads)))
    assert [read_record(stream) for _ in payloads] == payloads
    assert not stream.read()


@pytest.mark.parametrize("has_index", [True, False])
@pytest.mark.parametrize("dialect", ["classic", "plain", "multi-label", "cvl", "dcface"])
def test_four_images_of_two_people_with_a_multipart_record(dialect, has_index, tmp_path):
    people = build.plain_people(2, 2)
    people["p01"][0] = people["p01"][0][:40] + build.RECORD_MAGIC * 2 + b"end"
    files = build.recordio_files(people, dialect)
    build.write_folder(
        tmp_path, {name: data for name, data in files.items() if has_index or ".idx" not in name}
    )
    assert list(people_in(tmp_path).values()) == list(people.values())


@pytest.mark.parametrize("dialect", ["classic", "plain", "multi-label"])
def test_a_damaged_first_image_is_not_taken_for_a_header(dialect, tmp_path):
    people = PEOPLE | {"p00": [b"not an image", *PEOPLE["p00"]]}
    build.write_folder(tmp_path, build.recordio_files(people, dialect))
    assert list(people_in(tmp_path).values()) == list(people.values())


@pytest.mark.parametrize("has_index", [True, False])
def test_records_cut_at_a_boundary_are_refused(has_index, tmp_path):
    files = build.recordio_files(PEOPLE, "plain" if has_index else "classic")
    offsets = [int(line.split()[1]) for line in files["train.idx"].splitlines()]
    records = files["train.rec"][: offsets[10]]
    if not has_index:
        del files["train.idx"]
        records = files["train.rec"][offsets[24] : offsets[25]] + records
    build.write_folder(tmp_path, files | {"train.rec": records})
    with pytest.raises(InvalidInputError, match=r"train.rec cannot be read"):
        people_in(tmp_path)


def _python_2_pickle():
    strings = b"".join(pickle.BINSTRING + struct.pack("<i", len(image)) + image for image in IMAGES)
    labels = b"".join(pickle.NEWTRUE if same else pickle.NEWFALSE for same in SAME)
    return b"\x80\x02](" + strings + b"e](" + labels + b"e\x86."


_ARRAYS = [np.frombuffer(image, np.uint8).copy() for image in IMAGES]
VARIANTS = {
    "bytes": (IMAGES, SAME),
    "bytearrays": [list(map(bytearray, IMAGES)), list(map(int, SAME))],
    "flat arrays": (_ARRAYS, np.array(SAME)),
    "column arrays": ([array[:, None] for array in _ARRAYS], list(np.array(SAME))),
    "big-endian labels": (IMAGES, np.array(SAME, ">i4")),
    "float labels": (IMAGES, list(np.array(SAME, np.float32))),
}


@pytest.mark.parametrize("protocol", [0, 2, 3, 4, 5])
@pytest.mark.parametrize("variant", VARIANTS)
def test_bin_variants(variant, protocol, tmp_path):
    (tmp_path / "a.bin").write_bytes(pickle.dumps(VARIANTS[variant], protocol))
    assert pairs_of(benchmark(tmp_path / "a.bin")) == as_bytes(PEOPLE, PAIRS)


def test_python_2_xz_and_zipped_bins_and_an_arrow_pack_are_the_same(tmp_path):
    (tmp_path / "old.bin").write_bytes(_python_2_pickle())
    build.write_bin(tmp_path / "a.bin.xz", PEOPLE, PAIRS)
    build.write_zip(tmp_path / "a.zip", {"eval/old.bin": _python_2_pickle()})
    rows = [
        {"image": {"bytes": data, "path": None}, "index": n, "is_same": SAME[n // 2]}
        for n, data in enumerate(IMAGES)
    ]
    table = pa.Table.from_pylist(rows[::-1])
    with pa.ipc.new_stream(tmp_path / "data-00000-of-00001.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=7)
    opened = [benchmark(path) for path in tmp_path.iterdir()]
    assert all(pairs_of(each) == as_bytes(PEOPLE, PAIRS) for each in opened)
    assert len({each.fingerprint for each in opened}) == 1
    assert opened[0].protocol.folds.tolist() == np.repeat(range(10), 4).tolist()
    assert opened[0].images.identities is None


def test_a_real_bin(test_data):
    path = test_data / "protocols/small_lfw.bin"
    images, same = pickle.loads(path.read_bytes())
    stored = read_bin(Source.on_disk(path))
    read = stored.reader(np.arange(20), Spool())
    assert [read(n) for n in range(20)] == [image.tobytes() for image in images]
    assert stored.mated.tolist() == same


def test_a_bin_that_names_any_other_global_is_refused_and_not_run(tmp_path):
    class Touch:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    (tmp_path / "a.bin").write_bytes(pickle.dumps(([Touch(), b""], [True])))
    with pytest.raises(InvalidInputError, match=r"a.bin is refused: its pickle names _?io.open"):
        benchmark(tmp_path / "a.bin")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ((np.array(IMAGES, object), SAME), "not allowed"),
        ((IMAGES[1:], SAME), "79 images and 40 labels"),
        ((IMAGES, [2] * 40), "labels of 0 or 1"),
        ((IMAGES, [True] * 40), "40 mated and 0 non-mated"),
        (([np.zeros((4, 4, 3), np.uint8)] * 80, SAME), "not pixels"),
        ({"weights": 1}, "not an insightface .bin"),
        (([], []), "0 mated"),
    ],
)
def test_bad_bins(contents, message, tmp_path):
    (tmp_path / "a.bin").write_bytes(pickle.dumps(contents))
    with pytest.raises(InvalidInputError, match=f"a.bin.*{message}"):
        benchmark(tmp_path / "a.bin")


def test_two_bins_that_differ_in_one_image(tmp_path):
    for name, images in (("a", IMAGES), ("b", [*IMAGES[:5], build.png(999), *IMAGES[6:]])):
        build.write_folder(tmp_path, {f"{name}/lfw.bin": pickle.dumps((images, SAME))})
    first, second = (benchmark(tmp_path / name / "lfw.bin") for name in "ab")
    assert first.fingerprint != second.fingerprint
    assert np.flatnonzero(first.digests != second.digests).tolist() == [5]
    assert not first.comparable
    assert "differs from the official LFW" in said(first)
