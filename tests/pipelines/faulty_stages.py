"""The real stages, except that they misbehave on files that ask for it."""

import os
import signal
import time

from repolake.stages.parse.stage import parse_sources
from repolake.stages.resolve.stage import Resolver


def misbehave(text):
    while "spins" in text:
        sum(range(10**12))  # like a parser, it neither returns to Python nor lets another thread run
    if "sleeps" in text:
        time.sleep(3600)
    if "crashes" in text:
        os.kill(os.getpid(), signal.SIGKILL)
    if "raises" in text:
        raise ValueError("bad file")


def parse(sources):
    for text in sources["text"].to_pylist():
        misbehave(text.partition(" ")[0])
    return parse_sources(sources)


class FaultyResolver(Resolver):
    def __call__(self, paths):
        for path in paths:
            if path.startswith("resolve_"):
                misbehave(path)
        return super().__call__(paths)
