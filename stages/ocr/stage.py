"""The OCR stage: originals that have pictures of pages in; the same as from the extract stage out, but whole."""

from collections.abc import Callable, Iterator
from functools import partial

import pyarrow as pa
from PIL import Image, ImageOps, ImageStat

from repolake.catalog.settings import Settings
from repolake.stages.extract.document import Document, UnreadableError
from repolake.stages.extract.stage import extract_documents
from repolake.stages.ocr.engines import rapidocr_text, tesseract_text

_OVERLAP = 60  # pixels, so that the line on a cut is whole in one piece


def read_scans(originals: pa.Table, settings: Settings) -> pa.Table:
    engine = partial(tesseract_text, languages=settings.ocr_languages) if settings.ocr == "tesseract" else rapidocr_text
    return extract_documents(originals, settings, partial(_read_pictures, engine))


def _read_pictures(engine: Callable[[Image.Image], str], document: Document) -> None:
    document.why_blank = "OCR found no text" if document.pages else document.why_blank
    for number, page in enumerate(document.pages, 1):
        if page.picture:
            try:
                image = _on_contrast(page.picture())
                text = "\n".join(engine(strip) for strip in _strips(image) if strip.getcolors(1) is None)
            except (OSError, SyntaxError, ValueError, UnreadableError) as error:
                text = ""
                document.gaps.append(f"{page.part or f'page {number}'}: damaged or truncated: {error}")
            # The picture shows a page's own text too, but OCR may have misread it.
            own = [line for line in page.text.splitlines() if line.strip() and line.strip() not in text]
            page.text, page.picture = "\n".join([text, *own]).strip(), None


def _strips(image: Image.Image) -> Iterator[Image.Image]:
    """Engines shrink an image to fit, so a very long one, like the screenshot of a web page, is read in pieces."""
    step = max(2 * image.width, 2000)
    for top in range(0, image.height, step):
        yield image.crop((0, max(top - _OVERLAP, 0), image.width, min(top + step, image.height)))


def _on_contrast(image: Image.Image) -> Image.Image:
    """In RGB, with what is transparent turned to the opposite of what is drawn."""
    if image.mode.startswith(("I", "F")):
        return ImageOps.autocontrast(image.point(lambda level: level / 256).convert("L")).convert("RGB")
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    is_light = ImageStat.Stat(image.convert("L"), image.getchannel("A")).mean[0] > 200
    return Image.alpha_composite(Image.new("RGBA", image.size, "black" if is_light else "white"), image).convert("RGB")
