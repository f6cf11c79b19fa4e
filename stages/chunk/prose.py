"""Prose, cut along its headings: those of Markdown, reStructuredText, AsciiDoc and LaTeX."""

import re
from collections.abc import Iterator

from repolake.stages.chunk.passages import Passage, passages

MOST_CHARACTERS = 1500

_MARK = re.compile(
    r"""^(?:
        [ ]{0,3}(?P<fence>```|~~~(?!~))(?![^\n]*```)
      | (?P<marks>\#{1,6}|={1,6})[ ]+(?P<marked>[^\s=][^\n]{0,200})$
      | \\(?P<subs>(?:sub)*)section\*?\{(?P<braced>[^}\n]{1,200})\}
      | (?P<underlined>[\w`"'*(:.][^\n]{0,200}+)\n(?P<rule>[-=~^*+\#"])(?P=rule){2,}$
    )""",
    re.MULTILINE | re.VERBOSE,
)
_FRONT_MATTER = re.compile(r"---\n(?:[^\n]*+\n){0,100}?---\n")
_TITLE = re.compile(r"^title: +([^\n]{1,200})", re.MULTILINE)
_HEADINGS_KEPT = 3


def split_prose(text: str) -> Iterator[tuple[str, Passage]]:
    """Each passage with the headings above it. A heading without text of its own goes with what follows."""
    trail: dict[int, str] = {}
    start, body, line = 0, 0, 1
    for position, end, level, title in (*_headings(text), (len(text), len(text), 0, "")):
        if not title or re.search(r"\w", text[body:position]):
            name = " > ".join(list(trail.values())[-_HEADINGS_KEPT:])
            yield from ((name, passage) for passage in passages(text[start:position], line, MOST_CHARACTERS))
            start, line = position, line + text.count("\n", start, position)
        trail = {above: heading for above, heading in trail.items() if above < level} | {level: title}
        body = end


def _headings(text: str) -> Iterator[tuple[int, int, int, str]]:
    """(start, end, level, title). An underline's level is given by the order in which the kinds of it appear."""
    fence, rules = None, dict[str, int]()
    front = _FRONT_MATTER.match(text)
    if front and (stated := _TITLE.search(front[0])) and (title := stated[1].strip("\"' ")):
        yield 0, front.end(), 0, title
    for match in _MARK.finditer(text, front.end() if front else 0):
        if match["fence"]:
            fence = None if fence == match["fence"] else fence or match["fence"]
        elif not fence:
            if match["rule"]:
                level = rules.setdefault(match["rule"], len(rules) + 1)
            else:
                level = len(match["marks"]) if match["marks"] else len(match["subs"]) // 3 + 1
            if title := (match["marked"] or match["braced"] or match["underlined"]).strip("#=`* \t"):
                yield match.start(), match.end(), level, title
