"""From bytes to a document, whatever its format and whatever it holds.

Each library is imported for the formats that need it: most repositories have only templates and images.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from repolake.catalog.settings import Settings
from repolake.stages.extract import formats
from repolake.stages.extract.archives import BombError, Budget, Members, attachments_of, open_archive
from repolake.stages.extract.document import Document, Page, UnreadableError
from repolake.stages.extract.html import decode_html, is_template, read_html
from repolake.stages.extract.slides import as_presented
from repolake.stages.hash.private_keys import holds_key
from repolake.stages.hash.text import decode
from repolake.stages.languages.detect import language_of
from repolake.stages.walk.reasons import is_secret, matcher

if TYPE_CHECKING:
    import xberg

_MOST_DEPTH = 3
_OLE = b"\xd0\xcf\x11\xe0"
# These suffixes also name Graphviz files, ROS messages, gettext templates, private keys and all kinds of stores.
_MAGIC = {"dot": _OLE, "msg": _OLE, "pot": _OLE, "key": b"PK", "db": b"SQLite format 3"}
_PASTED_IMAGE = re.compile(r"(?:media|pictures|images)/[^/]+\.(?:png|jpe?g|tiff?|gif|bmp|webp)$", re.IGNORECASE)
_MAILS = ("message/rfc822", "application/vnd.ms-outlook", "application/vnd.ms-outlook-pst")


def read_document(suffix: str, data: bytes, settings: Settings) -> Document | None:
    """None for a file that only has a document's name, such as a template."""
    try:
        return _Reader(settings, Budget.of(data)).read(suffix, data, depth=0)
    except BombError as bomb:
        raise UnreadableError(f"too large when unpacked, like an archive bomb: {bomb}") from None


class _Reader:
    def __init__(self, settings: Settings, budget: Budget) -> None:
        self._settings = settings
        self._budget = budget

    def read(self, suffix: str, data: bytes, depth: int) -> Document | None:
        if not data.startswith(_MAGIC.get(suffix, b"")):
            return None
        if not data or data.isspace():
            if suffix in formats.HTML:
                return Document("text/html", why_blank="empty file")  # a placeholder, not a fault
            raise UnreadableError("empty file")
        if data.startswith(b"version https://git-lfs"):
            raise UnreadableError("a Git LFS pointer; run git lfs pull")
        if data.startswith(_OLE) and "EncryptedPackage".encode("utf-16-le") in data:
            raise UnreadableError("encrypted")
        if suffix in ("doc", "xls") and not data.startswith((_OLE, b"PK")) and (text := decode(data)):
            # Many programs export RTF, HTML or plain text under these names.
            start = text.lstrip()
            suffix = "rtf" if start.startswith("{\\rtf") else "html" if start.startswith("<") else "txt"
        if suffix in formats.IMAGES:
            from repolake.stages.extract.images import read_image

            return read_image(data)
        if suffix == "pdf" and data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") and b"%PDF" not in data[:1024]:
            raise UnreadableError("not a PDF, but HTML or XML under that name")
        if data.startswith(b"%PDF") or (suffix == "pdf" and not data.startswith((b"PK", _OLE))):
            from repolake.stages.extract.pdf import read_pdf

            return read_pdf(data, self._settings)
        if suffix in formats.ARCHIVES:
            mime, members = open_archive(data, self._budget)
            return self._unpack(Document(mime), members, depth)
        if suffix in formats.HTML or suffix == formats.WEB_PAGE:
            markup, is_local = decode_html(data), suffix != formats.WEB_PAGE
            return None if is_local and is_template(markup) else read_html(markup, keep_navigation=is_local)
        if suffix == "eml" and not data.startswith(_OLE):
            body = Document("message/rfc822", [_mail_body(suffix, data)])
            return self._unpack(body, attachments_of(data, self._budget), depth)
        if suffix in formats.PROSE:
            return _plain(data, formats.PROSE[suffix])
        return self._other(suffix, data, depth)

    def _other(self, suffix: str, data: bytes, depth: int) -> Document:
        from repolake.stages.extract import engine

        # A file's bytes tell its format better than its name, but many books would pass for plain zip files.
        policy = "trust_extension" if suffix == "epub" else "prefer_content"
        result = engine.run_to_markdown(data, suffix, mime_detection_policy=policy)
        document = self._converted(result)
        if data.startswith(b"PK") and result.metadata.format and result.metadata.format.pptx:
            document.pages = as_presented(document.pages, data)
        if result.mime_type in _MAILS and result.children:
            document.pages.insert(0, _mail_body(suffix, data))
        if data.startswith(b"PK"):
            self._add_pictures(document, data, depth)
        return document

    def _add_pictures(self, document: Document, data: bytes, depth: int) -> None:
        """Scans and screenshots that were pasted into an office document or bound as a book follow its pages."""
        try:
            _, members = open_archive(data, self._budget)
            self._unpack(document, (each for each in members if _PASTED_IMAGE.search(each[0] or "")), depth)
        except (BombError, UnreadableError) as error:
            if depth:  # the budget is that of the archive around it
                raise
            document.gaps.append(f"its pictures are not all read: {error}")

    def _converted(self, result: xberg.ExtractedDocument) -> Document:
        from repolake.stages.extract.engine import gaps_of, tidied

        document = Document(result.mime_type, title=result.metadata.title, gaps=gaps_of(result))
        details = result.metadata.format
        if details and details.pdf and details.pdf.scanned_pages:
            document.gaps.append("scanned pages are not read inside this kind of file")
        # The text of a container is that of its members, unfiltered.
        if not (details and details.archive) and not (result.mime_type in _MAILS and result.children):
            pages = [Page(tidied(page.content), page.sheet_name) for page in result.pages or ()]
            if details and details.docx and pages:
                # Comments are on no page.
                shown = {line for page in pages for line in page.text.split("\n")}
                rest = [line for line in tidied(result.content).split("\n") if line not in shown]
                pages[-1].text = "\n".join([pages[-1].text, *rest])
            document.pages = pages or [Page(tidied(result.content))]
        return self._gather(document, ((each.path, partial(self._child, each)) for each in result.children or ()))

    def _child(self, child: xberg.ArchiveEntry) -> Document:
        if child.mime_type.startswith("image/"):
            raise UnreadableError("images are not read inside this kind of file")
        if child.mime_type.startswith("text/"):
            _refuse_key(child.path, child.result.content)
        return self._converted(child.result)

    def _unpack(self, document: Document, members: Members, depth: int) -> Document:
        return self._gather(document, ((name, partial(self._member, name, get, depth + 1)) for name, get in members))

    def _member(self, name: str | None, get: Callable[[], bytes], depth: int) -> Document:
        data, suffix = get(), formats.format_of(name or "")
        if (suffix in formats.ARCHIVES or suffix == "eml") and depth >= _MOST_DEPTH:
            raise UnreadableError(f"more than {_MOST_DEPTH} archives deep")
        if data.startswith(b"%PDF"):
            suffix = "pdf"
        document = self.read(suffix, data, depth) if suffix and data else None
        if document is None:
            document = _plain(data, "text/plain")
            _refuse_key(name or "", "".join(page.text for page in document.pages))
        return document

    def _gather(self, document: Document, members: Iterable[tuple[str | None, Callable[[], Document]]]) -> Document:
        """A member is kept out by the rules that the walk has for a file of that name."""
        is_excluded = matcher(self._settings.exclude, "exclude")
        try:
            for name, read in members:
                path = (name or "").replace("\\", "/").removeprefix("./")
                if "__MACOSX/" in path or "/._" in f"/{path}" or "/.git/" in f"/{path}" or is_excluded(path):
                    continue
                try:
                    if is_secret(path):
                        raise UnreadableError("secret")
                    member = read()
                except UnreadableError as error:
                    member = Document(None, gaps=[str(error)])
                document.adopt(path or None, member)
        except UnreadableError as error:
            document.gaps.append(str(error))
        return document


def _mail_body(suffix: str, data: bytes) -> Page:
    """xberg writes every attachment into the text of a mail, secret or not, unless it may not open them."""
    from repolake.stages.extract import engine

    return Page(engine.run(data, suffix, max_archive_depth=0).content)


def _plain(data: bytes, mime: str) -> Document:
    return Document(mime, [Page(decode(data) or "")])


def _refuse_key(name: str, text: str) -> None:
    if holds_key(text) and language_of(name, text) is None:
        raise UnreadableError("secret")
