import gzip
import io
import random
import subprocess
import sys

import pptx
import pytest
from PIL import Image

from repolake.stages.extract import archives, stage
from repolake.stages.extract.formats import format_of
from tests.stages.documents.samples import (
    KEY,
    KEY_BODY,
    mail,
    pdf,
    picture,
    png,
    read,
    saved,
    slides,
    tarred,
    word,
    workbook,
    zipped,
)

GERMAN = (
    "Die Schleuse wird jeden Morgen von einem Techniker geprüft. Wenn die Schleuse klemmt, muss der Techniker das "
    "Wasser ablassen. Danach öffnet sich die Schleuse wieder für die wartenden Schiffe auf dem Kanal."
)
ODT = {
    "mimetype": "application/vnd.oasis.opendocument.text",
    "content.xml": '<o:document-content xmlns:o="urn:oasis:names:tc:opendocument:xmlns:office:1.0" '
    'xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"><o:body><o:text><text:p>heron</text:p></o:text>'
    "</o:body></o:document-content>",
}
ENCRYPTED_ODT = {
    "mimetype": ODT["mimetype"],
    "content.xml": random.Random(0).randbytes(300),
    "META-INF/manifest.xml": "<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>",
}
EPUB = {
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": '<package><manifest><item id="a" href="a.xhtml" media-type="application/xhtml+xml"/></manifest>'
    '<spine><itemref idref="a"/></spine></package>',
    "a.xhtml": "<html><body><p>heron</p></body></html>",
    "mimetype": "application/epub+zip",
}


def locked(archive):
    """With the flag of encryption set on its first member."""
    flags = archive.index(b"PK\1\2") + 8
    return archive[:flags] + b"\1" + archive[flags + 1 :]


def ids(value):
    return value[:20] if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("suffix", "data", "words"),
    [
        ("pdf", pdf("otter", None, "heron"), ["otter", "", "heron"]),
        ("docx", word("otter", "heron"), ["otter", "heron"]),
        ("pptx", slides("otter", "beaver", notes="heron"), ["otter", "heron"]),
        ("xlsx", workbook(a=[["otter"]], b=[[1, "heron"]]), ["otter", "heron"]),
        ("odt", zipped(ODT), ["heron"]),
        ("epub", zipped(EPUB), ["heron"]),
        ("rtf", rb"{\rtf1\ansi heron}", ["heron"]),
        ("doc", rb"{\rtf1\ansi heron}", ["heron"]),
        ("xls", b"<table><tr><td>heron</td></tr></table>", ["| heron |"]),
        ("pdf", word("heron"), ["heron"]),
        ("html", "<meta charset=windows-1252><form><p>café &amp; co".encode("cp1252"), ["café & co"]),
        ("html", "<p>naïve 鷺</p>".encode("utf-16"), ["naïve 鷺"]),
        ("html", b"<p>Write <code>{% url %}</code></p>", ["{% url %}"]),
        ("html", b"<p>otter" * 90 + b"<p>heron", ["heron"]),
        ("html", b"<div>" * 5000 + b"heron", ["heron"]),
        ("xlsx", workbook(a=[["cafe\u0301"]]), ["| café |"]),
        ("ipynb", b'{"cells": [{"cell_type": "markdown", "source": ["heron"]}], "nbformat": 4}', ["heron"]),
        ("eml", mail("otter", {"a.docx": word("heron")}), ["otter", "heron"]),
        ("eml", mail("otter", {"run.py": "#!/usr/bin/env python\nheron()"}), ["otter", "heron()"]),
        (
            "zip",
            zipped({"a.py": "otter", "b.o": b"\0", "c.tgz": tarred({"d.pdf": pdf("heron")})}),
            ["otter", "heron"],
        ),
        ("xz", tarred({"a": "heron"}, "xz"), ["heron"]),
        ("gz", gzip.compress(pdf("otter", "heron")), ["otter", "heron"]),
    ],
    ids=ids,
)
def test_each_page_has_its_text(suffix, data, words):
    document = read(suffix, data)
    assert (document["status"], document["reason"], document["pages"]) == ("extracted", None, len(words))
    assert all(expected in text for expected, text in zip(words, document["texts"], strict=True))


def test_text_is_as_it_was_typed():
    typed = r"order_id * 2 <b> [x] R&D C:\_x"
    assert read("docx", word(typed))["text"] == typed


def test_slides_are_in_the_order_in_which_they_are_shown():
    presentation = pptx.Presentation(io.BytesIO(slides(*"abcdefghijk", notes="heron")))
    order = presentation.element.sldIdLst
    order.insert(0, order[-1])
    texts = read("pptx", saved(presentation.save))["texts"]
    assert [text.removeprefix("## ") for text in texts] == ["k\n\nheron", *"abcdefghij"]


def test_pages_name_their_member_and_sheet():
    assert read("zip", zipped({"q/a.xlsx": workbook(Costs=[[1]]), "b": "x"}))["parts"] == ["q/a.xlsx: Costs", "b"]


def test_a_web_page_loses_its_navigation_and_meta_tags():
    page = b'<head><title>Locks</title><meta name="a" content="x"></head><nav>menu</nav><p>{{ a }} <a href="/b">b</a>'
    document = read("webpage", page)
    assert (document["title"], document["text"].split()) == ("Locks", ["Locks", "{{", "a", "}}", "b"])


def test_language_keywords_and_summary():
    document = read("docx", word(GERMAN))
    assert document["written_in"] == "deu"
    assert "schleuse" in document["keywords"] and "die" not in document["keywords"]
    assert document["summary"].split(". ")[0] in GERMAN
    assert document["entities"] == []


@pytest.mark.parametrize(
    ("suffix", "data"),
    [
        ("html", b"{% extends 'base.html' %}<p>a</p>"),
        ("html", b"<p>{{ name }}</p>"),
        ("dot", b"digraph { a -> b }"),
        ("msg", b"float64 x"),
        ("key", b"0\x82\x04\0"),
    ],
    ids=ids,
)
def test_what_only_has_the_name_of_a_document_is_left_as_it_is(suffix, data):
    assert (read(suffix, data)["status"], read(suffix, data)["texts"]) == ("text", [])


def test_source_and_prose_are_not_for_the_extractor():
    assert [format_of(path) for path in ("a.md", "a.csv", "a.py", "a.json", ".pdf", "a/B.PDF")] == [None] * 5 + ["pdf"]


def test_templates_and_images_load_no_extractor():
    script = f"""
import sys
from repolake.catalog.settings import Settings
from repolake.stages.extract.stage import _extract
assert _extract("html", b"{{% a %}}", Settings(), None)["status"] == "text"
assert _extract("png", {png(Image.new("1", (200, 200)))!r}, Settings(), None)["scans"] == 1
assert not {{"xberg", "rapidocr", "pypdfium2"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("suffix", "data", "reason"),
    [
        ("pdf", pdf("otter", password="p"), "encrypted"),
        ("zip", locked(zipped({"a.txt": "otter"})), "a.txt: encrypted"),
        ("docx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("odt", zipped(ENCRYPTED_ODT), "encrypted"),
        ("pdf", pdf("otter")[:300], "truncated"),
        ("docx", word("otter")[:5000], "truncated"),
        ("zip", zipped({"a": "otter"})[:40], "truncated"),
        ("tgz", tarred({"a": "otter"})[:-20], "truncated"),
        ("png", b"\x89PNG\r\n\x1a\n\0\0", "damaged"),
        ("pdf", b"", "empty"),
        ("xlsx", b"", "empty"),
        ("pdf", b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        ("zip", zipped({"a": bytes(20 * 2**20)}), "bomb"),
        ("zip", zipped({f"{n}.zip": zipped({"a": bytes(2**20)}) for n in range(10)}), "bomb"),
        ("gz", gzip.compress(bytes(20 * 2**20)), "bomb"),
        ("docx", zipped({"word/document.xml": b" " * 20 * 2**20}), "too large when unpacked"),
        ("png", png(Image.new("1", (10_000, 10_000))), "too large when unpacked"),
        ("zip", zipped({"a.zip": zipped({"b.zip": zipped({"c.zip": zipped({"d": "x"})})})}), "archives deep"),
    ],
    ids=ids,
)
def test_bad_input_fails_with_its_reason(suffix, data, reason):
    document = read(suffix, data)
    assert document["status"] == "failed" and reason in document["reason"]


@pytest.mark.parametrize(
    ("suffix", "data", "status", "reason"),
    [
        ("pdf", pdf(None), "no text", "no text was found"),
        ("docx", word(""), "no text", "no text was found"),
        ("png", png(picture("a", (64, 64))), "no text", "icon"),
        ("pdf", pdf("otter")[:-30], "partial", "truncated"),
        ("zip", zipped({"a.txt": "otter", "b.pdf": pdf("x", password="p")}), "partial", "b.pdf: encrypted"),
        ("pdf", pdf("otter", picture("heron")), "awaiting ocr", "page 2 "),
        ("pdf", pdf(picture("heron"), stamp="Received"), "awaiting ocr", "page 1 "),
        ("eml", mail("otter", {"scan.pdf": pdf(picture("heron"))}), "awaiting ocr", "page 2 "),
        ("docx", word(picture("heron")), "awaiting ocr", "OCR"),
        ("tif", saved(lambda to: picture("a").save(to, "TIFF", append_images=[picture("b")])), "awaiting ocr", "1, 2"),
    ],
    ids=ids,
)
def test_missing_text_is_explained(suffix, data, status, reason):
    document = read(suffix, data)
    assert document["status"] == status and reason in document["reason"]


def test_limits_are_said(monkeypatch):
    monkeypatch.setattr(stage, "MOST_CHARACTERS", 7)
    document = read("zip", zipped({"a": "otter", "b": "heron", "c": "beaver"}))
    assert (document["texts"], document["reason"]) == (["otter", "he"], "only the first 7 characters are read")
    assert "members" in read("zip", zipped(dict.fromkeys(map(str, range(archives.MOST_MEMBERS + 1)), "")))["reason"]


@pytest.mark.parametrize(
    ("suffix", "data"),
    [
        ("pdf", pdf("otter", "heron")),
        ("xlsx", workbook(a=[["otter"]])),
        ("tar", tarred({"a": "otter", "b": "heron" * 200}, "")),
        ("tgz", tarred({"a": "otter"})),
        ("eml", mail("otter", {"a.txt": "heron", "b.eml": mail("beaver")})),
        ("zip", zipped({"a": "otter", "b.pdf": pdf("heron")})),
        ("png", png(picture("otter"))),
    ],
    ids=ids,
)
def test_no_damage_raises_or_leaves_a_document_silently_empty(suffix, data):
    chance = random.Random(suffix)
    for _ in range(25):
        at = chance.randrange(len(data))
        document = read(suffix, data[:at] + chance.choice([b"", chance.randbytes(8) + data[at + 8 :]]))
        assert document["text"].strip() or document["reason"]


SECRETS = {
    "notes.txt": "otter",
    "app/.env": "TOKEN=hunter2",
    "home/.aws/credentials": "hunter2",
    "prod.env.gz": gzip.compress(b"TOKEN=hunter2"),
    "server.pem": f"hunter2\n{KEY}",
    "private/plan.txt": "hunter2",
    "settings.py": f'KEY = """{KEY}"""',
    "runbook.docx": word(KEY),
    "more.zip": zipped({".env": "TOKEN=hunter2"}),
}


@pytest.mark.parametrize(
    ("suffix", "data"),
    [
        ("zip", zipped(SECRETS)),
        ("tgz", tarred(SECRETS)),
        ("eml", mail("hello", SECRETS)),
        ("eml", mail("hello", {"forwarded.eml": mail("hi", SECRETS)})),
        # Under this name xberg opens it, as it does 7z and Outlook files.
        ("7z", zipped(SECRETS)),
    ],
    ids=ids,
)
def test_secrets_do_not_get_in_through_a_container(suffix, data):
    document = read(suffix, data, exclude=("private/",))
    assert "otter" in document["text"] and "secret" in document["reason"]
    assert "hunter2" not in str(document).lower() and KEY_BODY[6:30].lower() not in str(document).lower()


def test_a_compressed_secret_is_known_by_the_name_in_its_header():
    def save(buffer):
        with gzip.GzipFile(".env", "wb", fileobj=buffer) as file:
            file.write(b"TOKEN=hunter2")

    assert read("gz", saved(save))["reason"] == ".env: secret"


@pytest.mark.parametrize(
    ("suffix", "data"),
    [
        ("xlsx", workbook(Keys=[[line, "checked by Ann"] for line in KEY.splitlines()])),
        ("html", f"<html><body><p>{'<br>'.join(KEY.splitlines())}</p></body></html>".encode()),
        ("eml", mail("".join(f"> {line}\n" for line in KEY.splitlines()))),
    ],
    ids=ids,
)
def test_a_key_in_cells_quotes_or_markup_is_blanked(suffix, data):
    document = read(suffix, data)
    assert "PRIVATE KEY" in document["text"] and KEY_BODY[6:30].lower() not in str(document).lower()


def test_a_member_keeps_its_own_page_numbers():
    lease = pdf("otter", None, "heron")
    assert read("zip", zipped({"lease.pdf": lease}))["texts"] == read("pdf", lease)["texts"]
    document = read("zip", zipped({"a.txt": "vole", "lease.pdf": lease}))
    assert document["parts"][document["texts"].index("heron")] == "lease.pdf: page 3"


def test_a_web_page_saved_as_a_pdf_is_called_that():
    assert read("pdf", b"<html>404 not found</html>")["reason"].startswith("not a PDF, but HTML")
