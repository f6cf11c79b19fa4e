"""PDFs: xberg reads their text, and PDFium finds and draws the pages that are pictures."""

from functools import partial

import pypdfium2 as pdfium
import xberg
from PIL.Image import Image

from repolake.catalog.settings import Settings
from repolake.stages.extract import engine
from repolake.stages.extract.document import Document, Page, UnreadableError

_STAMP_CHARACTERS = 300  # a scanned page may still carry a header, a stamp or a number as text
_SCAN_SHARE = 0.2  # of the page's area
_PIXELS = 2000  # along the longer side


def read_pdf(data: bytes, settings: Settings) -> Document:
    # xberg rebuilds what it can of a truncated file, often nothing, and does not say so.
    is_truncated = b"%%EOF" not in data.rstrip(b"\0 \r\n")[-4096:]
    try:
        result = engine.run(data, "pdf", pages=xberg.PageConfig(extract_pages=True), **_options(settings))
    except UnreadableError:
        if is_truncated:
            raise UnreadableError("truncated") from None
        raise
    pages = [Page(page.content) for page in result.pages or ()]
    document = Document(result.mime_type, pages, result.metadata.title, ["truncated"] if is_truncated else [])
    document.gaps += engine.gaps_of(result)
    details = result.metadata.format and result.metadata.format.pdf
    garbled = {*(details.fabricated_text_pages or ()), *(details.implausible_text_pages or ())} if details else set()
    sparse = [number for number, page in enumerate(pages, 1) if len(page.text) < _STAMP_CHARACTERS]
    try:
        if sparse or garbled:
            pdf = pdfium.PdfDocument(data)
            for number in {*sparse, *garbled}:
                page, drawn = pages[number - 1], pdf[number - 1]
                # xberg leaves a page empty, without a word, where it gives up on it.
                page.text = page.text or drawn.get_textpage().get_text_range().replace("\r\n", "\n")
                if number in garbled or _is_picture(drawn, page.text):
                    page.picture = partial(_picture, pdf, number - 1)
    except pdfium.PdfiumError:
        document.gaps = document.gaps or ["damaged: some pages cannot be opened"]
    if not pages:
        document.gaps = document.gaps or ["damaged: it has no pages"]
    return document


def _options(settings: Settings) -> dict[str, object]:
    if settings.layout:
        return {"layout": xberg.LayoutDetectionConfig(), "use_layout_for_markdown": True, "output_format": "markdown"}
    return {"pdf_options": xberg.PdfConfig(extract_tables=False)}  # tables triple the time and add no word


def _is_picture(page: pdfium.PdfPage, text: str) -> bool:
    if not text.strip():
        return next(page.get_objects(), None) is not None  # letters can be drawn as outlines, too
    bounds = (image.get_bounds() for image in page.get_objects(filter=[pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(covered >= _SCAN_SHARE * page.get_width() * page.get_height())


def _picture(pdf: pdfium.PdfDocument, index: int) -> Image:
    page = pdf[index]
    image: Image = page.render(scale=_PIXELS / max(page.get_size())).to_pil()
    return image
