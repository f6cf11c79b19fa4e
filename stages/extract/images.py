"""Images, from their headers alone: what is large enough to hold text waits for OCR."""

import io
import warnings
from functools import partial

from PIL import Image, ImageOps

from repolake.stages.extract.document import Document, Page, UnreadableError

_ICON_SIDE = 96
_LINE_HEIGHT = 12


def read_image(data: bytes) -> Document:
    try:
        with warnings.catch_warnings(action="error", category=Image.DecompressionBombWarning):
            image = Image.open(io.BytesIO(data))
        # The frames of a TIFF are pages; those of other formats are an animation.
        frames = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    except (Image.DecompressionBombError, Image.DecompressionBombWarning):
        raise UnreadableError(f"too large when unpacked: over {Image.MAX_IMAGE_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise UnreadableError("damaged, or an image format without a decoder here") from None
    mime = Image.MIME.get(image.format or "")
    if max(image.size) <= _ICON_SIDE or min(image.size) < _LINE_HEIGHT:
        return Document(mime, why_blank="an icon, too small for text")
    return Document(mime, [Page("", picture=partial(_picture, data, frame)) for frame in range(frames)])


def _picture(data: bytes, frame: int) -> Image.Image:
    image = Image.open(io.BytesIO(data))
    image.seek(frame)
    return ImageOps.exif_transpose(image)
