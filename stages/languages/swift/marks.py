"""What Swift's handlers record for its rules, beyond what the resolver knows."""

# A special term is a parameter, whose name is its label; or it chooses among functions by the labels of a call;
# or it is an argument `.name`, whose type the function decides.
REQUIRED, DEFAULTED, REPEATED = range(3)
CALLED, CALLED_STATIC, APPLIED = range(3, 6)  # APPLIED leads on from a type to its initialiser
IMPLICIT = 6

UNLABELLED = "_"
TRAILING = "{"  # the label of the first trailing closure
ANY_LABELS = "*"

PRIVATE = 1 << 12  # a flag: out of sight for other files
TARGET = "<target>"  # a hidden definition for each target of a Package.swift
SUBSCRIPT = "subscript"


def import_mark(module: str) -> str:
    """The name of the hidden definition that says that a file imports a module."""
    return f"<import>{module}"
