"""Failures that a user can act on. Every interface shows their message alone, without a traceback."""


class RepolakeError(Exception):
    """The request was understood and could not be done."""


class UsageError(RepolakeError):
    """The request itself is wrong: an unknown argument, a bad value or setting."""
