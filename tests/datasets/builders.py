"""Writes datasets in each container and protocol, from encoded images, with no code of the product's.

`files` maps a path to its bytes. `people` maps an identity to its encoded images, which are all PNG or JPEG.
"""

import io
import itertools
import json
import lzma
import pickle
import struct
import tarfile
import zipfile

import lmdb
import msgpack
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from PIL import Image
from scipy.io import savemat

RECORD_MAGIC = bytes.fromhex("0a23d7ce")
ARCFACE_POINTS = np.array(
    [[38.2946, 51.6963], [73.5318, 51.5014], [56.0252, 71.7366], [41.5493, 92.3655], [70.7299, 92.2041]]
)


def png(number, size=(112, 112)):
    """A plain image whose colour is the number, so that no two are alike."""
    buffer = io.BytesIO()
    Image.new("RGB", size, tuple(number.to_bytes(3))).save(buffer, "PNG")
    return buffer.getvalue()


def plain_people(identities=4, each=3, size=(112, 112)):
    return {f"p{who:02d}": [png(who * each + n, size) for n in range(each)] for who in range(identities)}


def suffix(data):
    return "png" if data.startswith(b"\x89PNG") else "jpg"


def samples(people):
    """(label, path, image) for every image."""
    return [
        (label, f"{name}/{n:03d}.{suffix(data)}", data)
        for label, (name, images) in enumerate(people.items())
        for n, data in enumerate(images)
    ]


def identity_files(people, wrapper=""):
    return {wrapper + path: data for _, path, data in samples(people)}


def _as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def write_folder(path, files):
    for name, data in files.items():
        (path / name).parent.mkdir(parents=True, exist_ok=True)
        (path / name).write_bytes(_as_bytes(data))
    return path


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return path


def write_tar(path, files):
    """Compressed as the suffix says."""
    with tarfile.open(path, "w" if path.suffix == ".tar" else f"w:{path.suffix[1:]}") as archive:
        for name, data in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(data := _as_bytes(data))
            archive.addfile(info, io.BytesIO(data))
    return path


def record_frames(payload):
    """A payload as dmlc frames it: cut wherever the magic number sits at a multiple of four bytes."""
    cuts = [at for at in range(0, len(payload) - 3, 4) if payload[at : at + 4] == RECORD_MAGIC]
    parts = [payload[start + 4 : end] for start, end in zip([-4, *cuts], [*cuts, len(payload)], strict=True)]
    flags = [1, *[2] * (len(parts) - 2), 3] if cuts else [0]
    return b"".join(
        RECORD_MAGIC + struct.pack("<I", flag << 29 | len(part)) + part + bytes(-len(part) % 4)
        for flag, part in zip(flags, parts, strict=True)
    )


def _payload(key, label, data=b""):
    if isinstance(label, list):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, key, 0, *label) + data
    return struct.pack("<IfQQ", 0, label, key, 0) + data


def recordio_files(people, dialect="classic"):
    """The dialects are classic, plain, multi-label, cvl and dcface."""
    rows, first = samples(people), int(dialect == "classic")
    labels = {"multi-label": lambda label: [label, 7], "dcface": lambda label: 0}.get(
        dialect, lambda label: label
    )
    records = {key: _payload(key, labels(label), data) for key, (label, _, data) in enumerate(rows, first)}
    if dialect == "classic":
        bounds = list(itertools.accumulate(map(len, people.values()), initial=1))
        records[0] = _payload(0, [bounds[-1], bounds[-1] + len(people)])
        for key, span in enumerate(itertools.pairwise(bounds), bounds[-1]):
            records[key] = _payload(key, list(span))
    frames = [record_frames(payload) for payload in records.values()]
    offsets = itertools.accumulate(map(len, frames), initial=0)
    stem = "record/file" if dialect == "dcface" else "train"
    files = {
        f"{stem}.rec": b"".join(frames),
        f"{stem}.idx": "".join(f"{key}\t{offset}\n" for key, offset in zip(records, offsets, strict=False)),
    }
    if dialect == "cvl":
        files["train.tsv"] = "".join(f"{key}\t{path}\t{label}\n" for key, (label, path, _) in enumerate(rows))
    if dialect == "dcface":
        files["record/list.txt"] = "".join(f"{key}\t{path}\n" for key, (_, path, _) in enumerate(rows))
    return files


def write_lmdb(path, people):
    rows = samples(people)
    keys = [str(key).encode() for key in range(len(rows))]
    with (
        lmdb.open(str(path), subdir=False, lock=False, map_size=1 << 30) as database,
        database.begin(write=True) as store,
    ):
        for key, (label, _, data) in zip(keys, rows, strict=True):
            store.put(key, msgpack.packb((data, label)))
        for key, value in ((b"__keys__", keys), (b"__len__", len(keys)), (b"__classnum__", len(people))):
            store.put(key, msgpack.packb(value))
    return path


def write_webdataset(path, people, shards=2, ending="tar"):
    path.mkdir()
    rows = list(enumerate(samples(people)))
    for shard in range(shards):
        files = {}
        for key, (label, _, data) in rows[shard::shards]:
            files |= {f"{key:07d}.{suffix(data)}": data, f"{key:07d}.cls": str(label)}
        write_tar(path / f"shard-{shard:04d}.{ending}", files)
    return path


def write_parquet(path, people, shards=2, split="train"):
    """A hub repository's `data` folder."""
    (path / "data").mkdir(parents=True, exist_ok=True)
    rows = [
        {"image": {"bytes": data, "path": name.split("/")[1]}, "label": label}
        for label, name, data in samples(people)
    ]
    features = {"image": {"_type": "Image"}, "label": {"names": list(people), "_type": "ClassLabel"}}
    table = pa.Table.from_pylist(rows).replace_schema_metadata(
        {"huggingface": json.dumps({"info": {"features": features}})}
    )
    for shard, own in enumerate(np.array_split(np.arange(len(rows)), shards)):
        pq.write_table(
            table.take(own), path / f"data/{split}-{shard:05d}-of-{shards:05d}.parquet", row_group_size=5
        )
    return path


def _recordio(dialect):
    return lambda folder, people: write_folder(folder / "records", recordio_files(people, dialect))


def _archive(name, files=identity_files):
    return lambda folder, people: (write_zip if name.endswith("zip") else write_tar)(
        folder / name, files(people)
    )


# Each writes `people` somewhere in an existing folder, and returns the dataset's path.
CONTAINERS = {
    "folder": lambda folder, people: write_folder(folder / "faces", identity_files(people)),
    "zip": _archive("faces.zip", lambda people: identity_files(people, "a wrapper/v1/")),
    **{ending: _archive(f"faces.{ending}") for ending in ("tar", "tar.gz", "tar.bz2", "tar.xz")},
    **{f"recordio-{name}": _recordio(name) for name in ("classic", "plain", "multi-label", "cvl", "dcface")},
    "recordio-in-zip": _archive("dcface.zip", lambda people: recordio_files(people, "dcface")),
    "recordio-in-tar": _archive("records.tar", recordio_files),
    "recordio-in-tar.gz": _archive("records.tar.gz", recordio_files),
    "lmdb": lambda folder, people: write_lmdb(folder / "faces.lmdb", people),
    "webdataset": lambda folder, people: write_webdataset(folder / "shards", people),
    "webdataset-gz": lambda folder, people: write_webdataset(folder / "shards", people, ending="tar.gz"),
    "parquet": lambda folder, people: write_parquet(folder / "repository", people),
}


def some_pairs(people, each):
    """(left, right, mated) by (identity, image number): `each` mated and as many non-mated, in turn."""
    faces = [(name, n) for name, images in people.items() for n in range(len(images))]
    pairs = [(a, b, a[0] == b[0]) for a, b in itertools.combinations(faces, 2)]
    pairs = [pairs[at] for at in np.random.default_rng(0).permutation(len(pairs))]
    classes = [[pair for pair in pairs if pair[2] == mated][:each] for mated in (True, False)]
    assert all(len(pairs) == each for pairs in classes)
    return [pair for both in zip(*classes, strict=True) for pair in both]


def write_bin(path, people, pairs):
    images = [people[name][n] for pair in pairs for name, n in pair[:2]]
    data = pickle.dumps((images, [mated for _, _, mated in pairs]))
    path.write_bytes(lzma.compress(data) if path.suffix == ".xz" else data)
    return path


def ijb_files(people, prefix="ijbc", per_template=2, landmarks=None, seed=0):
    """Each person's first template is in a gallery, and the others are probes. Every such two make a pair.

    `landmarks` maps an image's bytes to its five points. The default suits aligned 112 x 112 faces.
    """
    random, root = np.random.default_rng(seed), prefix.upper()
    files, members, faces, gallery, probes = {}, [], [], [], []
    for subject, images in enumerate(people.values(), 100):
        for start in range(0, len(images), per_template):
            template = 3 + 7 * (len(gallery) + len(probes))
            (probes if start else gallery).append((template, subject))
            for n, data in enumerate(images[start : start + per_template]):
                name = f"{len(members) + 1}.{suffix(data)}"
                files[f"{root}/loose_crop/{name}"] = data
                points = ARCFACE_POINTS if landmarks is None else np.asarray(landmarks[data])
                members.append(f"{name} {template} {10 * template + n // 2}\n")
                faces.append(
                    " ".join([name, *(f"{x:.4f}" for x in points.flat), f"{random.uniform(0.5, 1):.4f}\n"])
                )
    meta = f"{root}/meta/{prefix}"
    files[f"{meta}_face_tid_mid.txt"] = "".join(members)
    files[f"{meta}_name_5pts_score.txt"] = "".join(faces)
    files[f"{meta}_template_pair_label.txt"] = "".join(
        f"{left} {right} {int(a == b)}\n" for (left, a), (right, b) in itertools.product(gallery, probes)
    )
    letter = "S" if prefix == "ijbb" else "G"
    for name, rows in (
        (f"gallery_{letter}1", gallery[::2]),
        (f"gallery_{letter}2", gallery[1::2]),
        ("probe_mixed", probes),
    ):
        lines = [f"{template},{subject},img/{n}.jpg\n" for template, subject in rows for n in range(2)]
        files[f"{meta}_1N_{name}.csv"] = "".join(["TEMPLATE_ID,SUBJECT_ID,FILENAME\n", *lines])
    return files


def mat_bytes(variables):
    buffer = io.BytesIO()
    savemat(buffer, variables)
    return buffer.getvalue()


def tinyface_files(people, distractors=()):
    """Each person's even images are in the gallery, and the odd ones are probes."""
    root = "tinyface/Testing_Set"
    files = {f"{root}/Gallery_Distractor/d_{n}.{suffix(data)}": data for n, data in enumerate(distractors)}
    for first, (role, folder) in enumerate((("gallery", "Gallery_Match"), ("probe", "Probe"))):
        rows = [
            (f"{who}_{n}.{suffix(images[n])}", who, images[n])
            for who, images in enumerate(people.values(), 1)
            for n in range(first, len(images), 2)
        ]
        files |= {f"{root}/{folder}/{name}": data for name, _, data in rows}
        files[f"{root}/{folder.lower()}_img_ID_pairs.mat"] = mat_bytes(
            {
                f"{role}_set": np.array([[name] for name, _, _ in rows], object),
                f"{role}_ids": np.array([[who] for _, who, _ in rows], np.uint16),
            }
        )
    return files
