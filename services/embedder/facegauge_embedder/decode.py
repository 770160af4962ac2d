"""Image files as upright 8-bit RGB pixels."""

import io

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps, UnidentifiedImageError

from facegauge_embedder.failures import UnreadableError

# [height, width, 3] in RGB order, or a batch of those.
Pixels = NDArray[np.uint8]

MAX_PIXELS = 64_000_000

# Pillow knows more, and for some of them it would start other programs.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "GIF", "TIFF", "WEBP", "JPEG2000")
_TOO_LARGE = f"it has more than the limit of {MAX_PIXELS:,} pixels"


def decode(data: bytes) -> Pixels:
    """Applies the EXIF rotation, drops alpha, and keeps the high byte of 16-bit samples."""
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise UnreadableError(_TOO_LARGE)
        ImageOps.exif_transpose(image, in_place=True)
        return _rgb(image)
    except UnreadableError:
        raise
    except Image.DecompressionBombError:
        raise UnreadableError(_TOO_LARGE) from None
    except UnidentifiedImageError:
        raise UnreadableError("it is not an image" if data else "it is empty") from None
    except Exception as error:  # Pillow's parsers raise many kinds of error on damaged files.
        raise UnreadableError(f"it is damaged: {error}") from None


def _rgb(image: Image.Image) -> Pixels:
    # Pillow widens 16-bit PNM to "I" too, and there the range is known.
    if image.mode == "F" or (image.mode == "I" and image.format == "TIFF"):
        raise UnreadableError("its pixels are 32-bit numbers, whose range is unknown")
    if image.mode.startswith("I"):
        # Pillow's own conversion clips these to 255.
        grey = (np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8)
        return np.repeat(grey[..., None], 3, axis=2)
    if image.mode == "P":
        image = image.convert("RGBA")
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))
