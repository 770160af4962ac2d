import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from facegauge_embedder.decode import decode
from facegauge_embedder.failures import UnreadableError
from tests import toys


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_exif_rotation_is_applied(format):
    upright = toys.blocks(0, (64, 32))
    exif = Image.Exif()
    exif[0x0112] = 6
    options = {"JPEG": {"quality": 100, "subsampling": 0}, "WEBP": {"lossless": True}}.get(format, {})
    found = decode(toys.encoded(np.rot90(upright), format, exif=exif, **options))
    assert np.abs(found.astype(int) - upright).max() <= 3


@pytest.mark.parametrize(
    ("mode", "format"),
    [
        ("L", "PNG"),
        ("LA", "PNG"),
        ("P", "PNG"),
        ("RGBA", "PNG"),
        ("L", "PPM"),
        ("P", "GIF"),
        ("RGB", "BMP"),
        ("CMYK", "JPEG"),
    ],
)
def test_one_grey_is_the_same_in_every_mode(mode, format):
    grey = Image.new("L", (8, 6), 77).convert(mode)
    np.testing.assert_array_equal(decode(toys.encoded(grey, format)), toys.flat(77, (6, 8)))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled_and_not_clipped(format):
    data = toys.encoded(np.full((6, 8), 32896, np.uint16), format)
    np.testing.assert_array_equal(decode(data), toys.flat(128, (6, 8)))


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [9_000, 11_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(side):
    png = toys.encoded(toys.flat(0, (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(UnreadableError, match="limit of 64,000,000 pixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


@pytest.mark.parametrize("format", ["JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF"])
def test_a_truncated_file_is_never_partly_decoded(format):
    noise = np.random.default_rng(0).integers(0, 256, (40, 40, 3), dtype=np.uint8)
    data = toys.encoded(noise, format)
    for length in np.linspace(1, 0.95 * len(data), 25, dtype=int):
        with pytest.raises(UnreadableError):
            decode(data[:length])
