"""The names by which Rust's handlers and its rules understand each other. No program can spell the bracketed ones."""

from repolake.stages.parse.terms import METHOD, RUNTIME, VARIABLE

# Besides TYPE: what a path means in an expression, and what follows a dot with and without a call.
VALUE, DOT_CALL, DOT_FIELD = RUNTIME, METHOD, VARIABLE
MACRO = RUNTIME + 1

# Homes. A `mod name;` is found by the stem of the file that it loads.
MODULE_FILES, MACROS = "<module files>", "<macros>"
BLANKET = "<any type>"  # the name of an `impl<T> Trait for T`

# Styles of a module term.
BY_NAME, BY_PATH, CRATE = range(3)

# Library types. A reference stands for what it refers to.
SLICE, TUPLE, ALL_OF = "Slice_", "<tuple>", "<all of>"

# Special terms. One with any other name is that name, looked up in the space that its number gives.
ARGUMENT = "<argument>"  # of a tuple, an Option or a Result
ITEM = "<item>"
AWAITED = "<awaited>"
INDEXED = "<indexed>"
PAYLOAD = "<payload>"  # the value of a field, in a pattern
CONVERSION = "<conversion>"  # the `from` that takes an argument
