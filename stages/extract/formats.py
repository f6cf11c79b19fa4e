"""Which files are documents, by their path alone. Loads no extractor."""


def _suffixes(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


IMAGES = _suffixes(
    "png jpg jpeg gif bmp tif tiff webp avif avcs heic heics heif heifs hif",
    "jp2 j2c j2k jpc jpg2 jb2 jbig2 pbm pgm pnm ppm",
)
ARCHIVES = _suffixes("zip tar tgz gz tbz2 bz2 txz xz")
HTML = _suffixes("html htm xht xhtml")
WEB_PAGE = "webpage"  # crawled HTML: never a template, and its navigation is left out

_EXTRACTED = (IMAGES | ARCHIVES | HTML) | _suffixes(
    "pdf doc docx docm dot dotx dotm odt fodg pages rtf hwp hwpx wp wp5 wp6 wpd",
    "ppt pptx pptm pps ppsx pot potx potm odp key",
    "xls xlsx xlsm xlsb xlt xltx xltm xla xlam ods numbers dbf db sqlite sqlite3 gpkg gpkx",
    "eml msg pst epub fb2 7z ipynb dbk docbook docbook4 docbook5 jats nxml opml doctags",
)

# Text that reads well as it is stored, with its line numbers. Extraction would add nothing.
PROSE = {
    suffix: mime
    for mime, suffixes in {
        "text/plain": "txt",
        "text/markdown": "md markdown commonmark mdx qmd rmd",
        "text/x-rst": "rst",
        "text/asciidoc": "adoc asciidoc",
        "text/x-djot": "dj djot",
        "text/org": "org",
        "text/x-tex": "tex latex",
        "text/x-typst": "typ typst",
        "text/csv": "csv",
        "text/tab-separated-values": "tsv",
        "text/vtt": "vtt",
        "application/x-bibtex": "bib",
        "application/x-research-info-systems": "ris enw nbib",
    }.items()
    for suffix in suffixes.split()
}


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def format_of(path: str) -> str | None:
    """The format in which the extract stage reads this file, or None if it is not for that stage."""
    suffix = suffix_of(path)
    return suffix if suffix in _EXTRACTED else None
