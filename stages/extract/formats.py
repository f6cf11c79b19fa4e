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

# Not worth storing for grep, even where they hold no NUL.
OPAQUE = (IMAGES | ARCHIVES) | _suffixes(
    "pdf doc docx docm dotx dotm odt pages hwp hwpx wp wp5 wp6 wpd epub msg pst 7z",
    "ppt pptx pptm pps ppsx potx potm odp xls xlsx xlsm xlsb xlt xltx xltm xla xlam ods numbers",
    "dbf sqlite sqlite3 gpkg gpkx",
)

# Text whose markup is in a reader's way. It is stored for grep, and extracted too.
MARKUP = HTML | _suffixes("eml rtf ipynb fb2 fodg dbk docbook docbook4 docbook5 jats nxml opml doctags")

# Documents only by their first bytes: these also name Graphviz files, gettext templates, keys and other stores.
AMBIGUOUS = _suffixes("dot pot key db")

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

_EXTRACTED = OPAQUE | MARKUP | AMBIGUOUS


def suffix_of(path: str) -> str:
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return suffix.lower() if stem else ""


def format_of(path: str) -> str | None:
    """The format in which the extract stage reads this file, or None if it is not for that stage."""
    suffix = suffix_of(path)
    return suffix if suffix in _EXTRACTED else None
