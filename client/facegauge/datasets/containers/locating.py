"""From a path to the files in it and the images that they hold."""

import posixpath
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from facegauge.datasets import names as bulk
from facegauge.datasets.containers import recordio
from facegauge.datasets.containers.collection import Collection, image_files, looks_like_image
from facegauge.datasets.containers.folder import Folder
from facegauge.datasets.containers.pickled import read_bin
from facegauge.datasets.containers.reading import reading
from facegauge.datasets.containers.tar import Tar, decompressed
from facegauge.datasets.containers.tree import Combined, Part, Tree
from facegauge.datasets.containers.zip import Zip
from facegauge.datasets.remarks import Remarks
from facegauge.datasets.spec import DatasetSpec
from facegauge_common import hub
from facegauge_common.errors import InvalidInputError, NotFoundError, did_you_mean

FileKind = Literal["archive", "recordio", "lmdb", "table", "bin", "list"]

ARCHIVE_SUFFIX = r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))"
_PACKS: dict[FileKind, str] = {
    "archive": rf"[^/]*{ARCHIVE_SUFFIX}",
    "recordio": r"[^/]*\.rec",
    "lmdb": r"data\.mdb|[^/]*\.lmdb",
    "table": r"[^/]*\.(parquet|arrow)",
    "bin": r"[^/]*\.bin(\.xz)?",
}
# A download often has a few pictures for its README beside the packed dataset.
_MOST_PREVIEWS = 10


@dataclass(frozen=True)
class Dataset:
    """The files at a path, those that `select` leaves, and the images in the latter."""

    tree: Tree
    selected: Tree
    images: Collection


def local_path(source: str) -> Path:
    path = hub.download_dataset(source) if hub.is_hub_source(source) else Path(source).expanduser()
    if not path.exists():
        nearby = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
        raise NotFoundError(f"{path} does not exist. Check the path.{did_you_mean(path.name, nearby)}")
    return path.with_suffix(".rec") if path.suffix == ".idx" and path.with_suffix(".rec").exists() else path


def file_kind(path: Path) -> FileKind:
    """What a file is, by its contents and failing that by its name."""
    with reading(str(path)), path.open("rb") as file:
        start = decompressed(file)[1].read(512)
    if not start or start.startswith(b"version https://git-lfs"):
        cause = "is a Git LFS pointer, not the data" if start else "is empty"
        raise InvalidInputError(f"{path} {cause}. Download it again.")
    signs: dict[FileKind, bool] = {
        "archive": start.startswith((b"PK\x03\x04", b"PK\x05\x06")) or start[257:262] == b"ustar",
        "recordio": start.startswith(recordio.MAGIC),
        "lmdb": start[16:20] == b"\xde\xc0\xef\xbe",
        "table": start.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff")),
        "bin": start.startswith(b"\x80"),
    }
    by_name = [kind for kind, regex in _PACKS.items() if re.fullmatch(regex, path.name, re.IGNORECASE)]
    if kinds := [kind for kind, found in signs.items() if found] + by_name:
        return kinds[0]
    if start.startswith(b"MATLAB") or path.suffix.lower() in (".txt", ".csv", ".tsv"):
        return "list"
    what = "one image" if looks_like_image(start) else "not a dataset that facegauge reads"
    raise InvalidInputError(
        f"{path} is {what}. Name a folder, zip, tar, .bin, RecordIO, LMDB or Parquet file, or a pair list."
    )


def open_dataset(path: Path, spec: DatasetSpec, remarks: Remarks, *, for_training: bool = False) -> Dataset:
    if path.is_dir():
        return dataset_in(Folder(path), spec, remarks, for_training)
    kind = file_kind(path)
    if kind == "archive":
        return dataset_in(_archive(path), spec, remarks, for_training)
    if kind == "list":
        raise InvalidInputError(f"{path} is a list. Name the images with `path:`.")
    if spec.select:
        raise InvalidInputError(
            f"`select:` does not apply to {path}, which is one file of records. Remove it."
        )
    beside = [name for name in _companions(path.name) if (path.parent / name).is_file()]
    tree = Folder(path.parent, [path.name, *beside])
    return Dataset(tree, tree, _unpacked(tree, kind, [0], spec))


def _archive(path: Path) -> Tree:
    with reading(str(path)), path.open("rb") as file:
        is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
    return Zip(path) if is_zip else Tar(path)


def dataset_in(whole: Tree, spec: DatasetSpec, remarks: Remarks, for_training: bool = False) -> Dataset:
    chosen = _selected(whole, spec.select)
    if chosen and not _has_images(chosen) and chosen.find("|".join(_PACKS.values())):
        previews = chosen.names.filter(bulk.matches(chosen.names, bulk.IMAGE_SUFFIX))
        if len(previews):
            remarks.warn(f"Images beside the packed dataset are left out: {bulk.listing(previews)}.")
    archives = (chosen or whole).find(_PACKS["archive"])
    if isinstance(whole, Folder) and archives and not _has_images(chosen or whole):
        others = [kind for kind in _PACKS if kind != "archive" and (chosen or whole).find(_PACKS[kind])]
        if not others:
            # `select` names either some of the archives, or something inside them.
            whole = _expanded(whole, chosen or whole, archives, remarks)
            chosen = whole if chosen else _selected(whole, spec.select)
    if chosen is None:
        tops = sorted(set(bulk.replaced(whole.names, "/.*").unique().to_pylist()))
        raise NotFoundError(
            f"{whole.location} has nothing that matches `select: {spec.select}`. "
            f"It holds {bulk.listing(bulk.strings(tops))}."
        )
    packs = {
        kind: chosen.find(regex) for kind, regex in _PACKS.items() if not (for_training and kind == "bin")
    }
    packs = {kind: found for kind, found in packs.items() if found}
    every_pack = [index for found in packs.values() for index in found]
    if _has_images(chosen) or not packs:
        if every_pack:
            remarks.warn(
                f"Only the image files are read, and not {bulk.listing(chosen.names.take(every_pack))}."
            )
        images = image_files(chosen)
        if not len(images.names):
            raise InvalidInputError(f"{whole.location} holds no images. Check the path.")
        return Dataset(whole, chosen, images)
    if len(packs) > 1:
        raise chosen.ambiguous(every_pack)
    ((kind, found),) = packs.items()
    return Dataset(whole, chosen, _unpacked(chosen, kind, found, spec, whole))


def _has_images(tree: Tree) -> bool:
    return bool(bulk.matches(tree.names, bulk.IMAGE_SUFFIX).sum() > _MOST_PREVIEWS)


def _selected(tree: Tree, select: str | None) -> Tree | None:
    if select is None:
        return tree
    wanted = bulk.tidy(select).strip("/")
    glob = re.escape(wanted).replace(r"\*", "[^/]*")
    # From the top if that matches, so that `images` does not also take `masks/images`.
    for start in ("^", "(^|/)"):
        if len(indices := np.flatnonzero(bulk.matches(tree.names, f"{start}{glob}(/|$)"))):
            return Combined(tree.kind, tree.location, [Part(tree, indices, tree.names.take(indices))])
    return None


def _expanded(folder: Folder, chosen: Tree, archives: list[int], remarks: Remarks) -> Tree:
    """The folder as if its archives had been unpacked where they lie."""
    trees = {chosen.name(index): _archive(Path(chosen.source(index).name)) for index in archives}
    if len(trees) > 1:
        remarks.note(f"{len(trees)} archives are read as one dataset: {bulk.listing(bulk.strings(trees))}.")
    is_sharded = len(trees) > 1 and all(bulk.matches(tree.names, r"\.cls$").any() for tree in trees.values())
    loose = np.flatnonzero(~bulk.matches(folder.names, f"(?i){ARCHIVE_SUFFIX}$|{bulk.IMAGE_SUFFIX}"))
    parts = [Part(folder, loose, folder.names.take(loose))]
    for name, tree in trees.items():
        prefix = name[: name.rfind("/") + 1]
        parts.append(Part(tree, np.arange(len(tree.names)), bulk.concatenated(prefix, tree.names)))
    twice = bulk.repeated(bulk.joined([part.names for part in parts]))
    if len(twice := twice.filter(bulk.matches(twice, bulk.IMAGE_SUFFIX))):
        if not is_sharded:
            raise InvalidInputError(
                f"{folder.location} has archives that hold the same names, such as {twice[0]}: "
                f"{bulk.listing(bulk.strings(trees), 12)}. Choose one with `select:`."
            )
        # WebDataset keys may start again in each shard.
        parts[1:] = [
            Part(tree, np.arange(len(tree.names)), bulk.concatenated(f"{name}/", tree.names))
            for name, tree in trees.items()
        ]
    return Combined(parts[1].tree.kind, folder.location, parts)


def _companions(records: str) -> list[str]:
    """A RecordIO file's index, CVLface's table and DCFace's list."""
    stem = posixpath.splitext(records)[0]
    return [f"{stem}.idx", f"{stem}.tsv", posixpath.join(posixpath.dirname(records), "list.txt")]


def _unpacked(
    tree: Tree, kind: FileKind, found: list[int], spec: DatasetSpec, whole: Tree | None = None
) -> Collection:
    sources = [tree.source(index) for index in found]
    if kind == "table":
        from facegauge.datasets.containers.arrow import read_tables

        # Shards differ only in their numbers. Anything else is another split or another set.
        if (
            len(
                splits := {
                    re.sub(r"\d+(-of-\d+(-[0-9a-f]+)?)?(?=\.\w+$)", "", tree.name(i)): i for i in found
                }
            )
            > 1
        ):
            raise tree.ambiguous(list(splits.values()))
        _check_shards(tree, found)
        return read_tables(sources, spec.image_column, spec.label_column)
    if len(found) > 1:
        raise tree.ambiguous(found)
    if kind == "bin":
        return read_bin(sources[0])
    if kind == "recordio":
        whole = whole or tree
        beside = bulk.positions_in(bulk.strings(_companions(tree.name(found[0]))), whole.names)
        index, table, listed = (whole.source(int(i)) if i >= 0 else None for i in beside)
        return recordio.read_recordio(sources[0], index, table or listed)
    if kind == "lmdb" and Path(sources[0].name).is_file():
        from facegauge.datasets.containers.lmdb import read_lmdb

        return read_lmdb(Path(sources[0].name))
    raise InvalidInputError(
        f"{sources[0].name} cannot be read inside an archive. Unpack {tree.location} first."
    )


def _check_shards(tree: Tree, found: list[int]) -> None:
    if (promised := re.search(r"-of-(\d+)", tree.name(found[0]))) and 1 < len(found) < int(promised[1]):
        raise InvalidInputError(
            f"{tree.location} has {len(found)} of {int(promised[1])} shards. "
            "Download the rest, or name one shard."
        )
