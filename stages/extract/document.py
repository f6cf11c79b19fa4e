"""A document while it is being read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from PIL.Image import Image


class UnreadableError(Exception):
    """Carries the reason."""


@dataclass
class Page:
    text: str
    part: str | None = None
    picture: Callable[[], Image] | None = None  # draws a page whose text awaits OCR


@dataclass
class Document:
    mime: str | None
    pages: list[Page] = field(default_factory=list)
    title: str | None = None
    gaps: list[str] = field(default_factory=list)  # what could not be read, and why
    why_blank: str = "no text was found in it"

    def adopt(self, name: str | None, member: Document) -> None:
        """Append the pages of an archive's member or a mail's attachment, each under its own number or name."""
        if any(page.picture or page.text.strip() for page in member.pages):
            for number, page in enumerate(member.pages, 1):
                own = page.part or (f"page {number}" if name and len(member.pages) > 1 else None)
                self.pages.append(Page(page.text, ": ".join(filter(None, (name, own))) or None, page.picture))
        self.gaps += (f"{name}: {gap}" if name else gap for gap in member.gaps)
