"""Calls into xberg. It is given bytes, never an address, and does no OCR, caching or download unless asked."""

import asyncio
import atexit
import os
import re
import time
from typing import Any

import xberg

from repolake.catalog.home import folders
from repolake.stages.extract.document import UnreadableError

MOST_HTML_DEPTH = 128  # xberg drops what lies deeper without a word, and a few hundred overflow its stack

# The size bounds a bomb. xberg's own ratio and number of cells would turn away ordinary large spreadsheets.
_LIMITS = xberg.SecurityLimits(max_archive_size=256 * 2**20, max_compression_ratio=500, max_table_cells=5_000_000)
# Lines that repeat on each page are kept too: in forms and slides they are the content.
_EVERYTHING = xberg.ContentFilterConfig(
    include_headers=True, include_footers=True, include_footnotes=True, strip_repeating_text=False
)
_PREFIXES = re.compile(r"^(?:(?:\w+ error|xberg\w*|failed to load bytes): )+", re.IGNORECASE)

_META_TAGS = re.compile(r"\A---\n(?:(?:base|canonical|meta-\S+): .*\n)*(?:\n?(?:## )?title: |---\n|(?=\n))")
_CODE_OR_ESCAPE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`|\\([!-/:-@\[-`{}~])", re.DOTALL)
_IMAGE = re.compile(r"\\?!\[([^\[\]]*)\]\([^()]*\)")

# xberg's thread hands over a result before it lets go of the interpreter, and crashes one that ends just then.
atexit.register(time.sleep, 0.1)


def run(data: bytes, suffix: str, **options: Any) -> xberg.ExtractedDocument:
    os.environ.setdefault("XBERG_CACHE_DIR", str(folders().cache / "models" / "xberg"))
    config = xberg.ExtractionConfig(
        use_cache=False,
        disable_ocr="ocr" not in options,
        enable_quality_processing=False,
        concurrency=xberg.ConcurrencyConfig(max_threads=1),
        security_limits=_LIMITS,
        content_filter=_EVERYTHING,
        # Or any text that starts with #! makes xberg download a grammar.
        tree_sitter=xberg.TreeSitterConfig(enabled=False),
        **options,
    )
    given = xberg.ExtractInput(kind="bytes", bytes=data, filename=f"document.{suffix}")
    try:
        return asyncio.run(xberg.extract(given, config)).results[0]
    except (RuntimeError, ValueError, OSError) as error:
        # xberg does not notice that an OpenDocument file has a password: it trips over the cipher text.
        is_locked = suffix.startswith("od") and "valid UTF-8" in str(error)
        raise UnreadableError("encrypted or damaged" if is_locked else _reason_for(str(error))) from None


def run_to_markdown(data: bytes, suffix: str, keep_navigation: bool = True, **options: Any) -> xberg.ExtractedDocument:
    # Some sites wrap a whole page in a form. The addresses of links and images are noise to a search.
    cleaning = xberg.PreprocessingOptions(remove_forms=False, remove_navigation=not keep_navigation)
    conversion = xberg.ConversionOptions(
        max_depth=MOST_HTML_DEPTH, skip_images=True, strip_tags=["a"], preprocessing=cleaning
    )
    pages = xberg.PageConfig(extract_pages=True)
    return run(data, suffix, output_format="markdown", html_options=conversion, pages=pages, **options)


def tidied(markdown: str) -> str:
    """For reading, not for rendering: no escapes, and of an image only a description that says more than Picture 1."""
    markdown = _META_TAGS.sub("", markdown)
    markdown = _IMAGE.sub(lambda image: image[1] if len(image[1].split()) > 2 else "", markdown)
    return _CODE_OR_ESCAPE.sub(lambda found: found[1] or found[0], markdown).strip()


def _reason_for(message: str) -> str:
    detail = _PREFIXES.sub("", message).partition("\n")[0][:160]
    if message.startswith("Plugin error"):  # a model is missing; the file is not at fault
        return detail
    if re.search("password|encrypt", message, re.IGNORECASE):
        return "encrypted"
    if re.search("bomb|security|exceed|too (?:large|many)", message, re.IGNORECASE):
        return f"too large when unpacked: {detail}"
    if re.search("unsupported|no decoding plugin", message, re.IGNORECASE):
        return f"unsupported: {detail}"
    return f"damaged or truncated: {detail}"


def gaps_of(result: xberg.ExtractedDocument) -> list[str]:
    """The warnings that tell of something unread. Those about OCR, left-out clutter and formatting do not."""
    warnings = (
        warning for warning in result.processing_warnings if warning.source not in ("ocr", "archive", "output_format")
    )
    return [warning.message.partition("\n")[0][:200] for warning in warnings]
