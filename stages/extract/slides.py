"""The order of slides and their speaker's notes. xberg goes by the numbers of files, and can get both wrong."""

import io
import posixpath
import zipfile
from xml.etree import ElementTree

from repolake.stages.extract.document import Page

_RELATION_ID = "{http://schemas.openxmlformats.org/officeDocument/2006/relationships}id"


def as_presented(pages: list[Page], data: bytes) -> list[Page]:
    """Only for a file that xberg has read, and so found to be no bomb."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    try:
        slides = _related(archive, "ppt/presentation.xml", "/slide")
        order = ElementTree.fromstring(archive.read("ppt/presentation.xml")).iterfind("{*}sldIdLst/*")
        by_file = dict(zip(sorted(slides.values(), key=lambda name: (len(name), name)), pages, strict=True))
        presented = []
        for name in (slides[slide.attrib[_RELATION_ID]] for slide in order):
            notes = (_text(archive.read(file)) for file in _related(archive, name, "/notesSlide").values())
            presented.append(Page("\n\n".join([by_file[name].text, *notes])))
    except (KeyError, ValueError, ElementTree.ParseError, zipfile.BadZipFile):
        return pages
    return presented


def _related(archive: zipfile.ZipFile, name: str, kind: str) -> dict[str, str]:
    folder, file = posixpath.split(name)
    return {
        relation.attrib["Id"]: posixpath.normpath(posixpath.join(folder, relation.attrib["Target"])).lstrip("/")
        for relation in ElementTree.fromstring(archive.read(f"{folder}/_rels/{file}.rels"))
        if relation.attrib["Type"].endswith(kind)
    }


def _text(markup: bytes) -> str:
    paragraphs = ElementTree.fromstring(markup).iterfind(".//{*}p")
    return "\n".join("".join(run.text or "" for run in each.iterfind("{*}r/{*}t")) for each in paragraphs).strip()
