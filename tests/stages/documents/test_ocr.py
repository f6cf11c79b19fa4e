import os
from pathlib import Path

import pytest
from PIL import Image, ImageDraw

from repolake.stages.ocr.stage import read_scans
from tests.stages.documents.samples import pdf, picture, png, read, word, zipped

LINES = "Harbour permit 4711\nexpires in March"


@pytest.mark.parametrize(
    "image",
    [
        picture(LINES),
        picture(LINES).rotate(90, expand=True),
        picture(LINES).rotate(180),
        picture(LINES, mode="RGBA", paper=(0, 0, 0, 0)),
        picture(LINES, mode="RGBA", paper=(255, 255, 255, 0), ink="white"),
        picture(LINES, mode="L").convert("I").point(lambda level: level * 200 + 300).convert("I;16"),
        picture(LINES, (420, 9000), top=8200),
    ],
    ids=["upright", "on its side", "upside down", "transparent", "white on transparent", "16 bits", "long"],
)
def test_an_image_is_read_line_by_line(image):
    document = read("png", png(image), read_scans)
    assert (document["status"], document["scans"], document["text"]) == ("extracted", 0, LINES)


def test_the_scanned_page_of_a_mixed_pdf_is_read_even_in_an_archive():
    document = read("zip", zipped({"a.pdf": pdf("otter", picture("Harbour permit", (900, 120)))}), read_scans)
    assert (document["status"], document["texts"]) == ("extracted", ["otter", "Harbour permit"])


def test_a_drawing_has_no_text():
    image = Image.new("RGB", (256, 256), "white")
    ImageDraw.Draw(image).ellipse((30, 30, 220, 220), "teal")
    document = read("png", png(image), read_scans)
    assert (document["status"], document["reason"]) == ("no text", "OCR found no text")


def test_a_truncated_image_fails():
    document = read("png", png(picture(LINES))[:900], read_scans)
    assert document["status"] == "failed" and "truncated" in document["reason"]


@pytest.mark.skipif(
    not Path(os.environ.get("TESSDATA_PREFIX", ""), "eng.traineddata").exists(), reason="needs TESSDATA_PREFIX"
)
def test_tesseract_is_a_setting():
    assert read("png", png(picture(LINES)), read_scans, ocr="tesseract")["text"].split() == LINES.split()


def test_a_picture_beside_text_is_read():
    data = word("Scan", picture(LINES))
    assert read("docx", data)["status"] == "awaiting ocr"
    document = read("docx", data, read_scans)
    assert document["status"] == "extracted" and "Scan" in document["text"] and LINES in document["text"]
