"""Valid TypeScript that the grammar misreads, rewritten with every byte kept in its place."""

import re

# Each starts with a literal, which makes the search many times faster than one with alternatives.
_VARIANCES = [re.compile(word + rb" (?=[A-Z]\w*(?: extends | =|,|>))") for word in (b"in out", b"in", b"out")]
_BEFORE_VARIANCE = re.compile(rb"(?:[<,]|\n|\*/)\s*\Z")
_TOO_NEW = [re.compile(rb"type (?=\* (?:from|as))"), re.compile(rb"<\s*typeof import\([^()]*\)\s*>(?=\()")]
_GENERIC_LINE = re.compile(rb"\n[ \t]++<(?=\s|(?:const )?\w+(?: extends |,| =|>\())")
_ENDS_A_MEMBER = re.compile(rb"(?:[\w\])}'\"]|(?<!=)>)\Z")
_NOT_A_NEWLINE = re.compile(rb"[^\n]")
_LOOK_BACK = 4000


def prepare(data: bytes) -> bytes:
    text = bytearray(data)
    variances = (match for pattern in _VARIANCES for match in pattern.finditer(data))  # as in `<out T>`
    blanked = [match for match in variances if _BEFORE_VARIANCE.search(data, max(match.start() - 40, 0), match.start())]
    for match in blanked + [match for pattern in _TOO_NEW for match in pattern.finditer(data)]:
        text[match.start() : match.end()] = _NOT_A_NEWLINE.sub(b" ", match[0])
    # Without a semicolon, a generic call signature is read as the type arguments of the line before it.
    for match in _GENERIC_LINE.finditer(data):
        if _ENDS_A_MEMBER.search(_without_comments(data[max(match.start() - _LOOK_BACK, 0) : match.start()])[-2:]):
            text[match.end() - 2] = ord(";")
    return bytes(text)


def _without_comments(code: bytes) -> bytes:
    """`code`, less the comments and the space at its end."""
    while True:
        code = code.rstrip()
        if code.endswith(b"*/") and b"/*" in code:
            code = code[: code.rfind(b"/*")]
        elif (comment := code.find(b"// ", code.rfind(b"\n") + 1)) >= 0:
            code = code[:comment]
        else:
            return code
