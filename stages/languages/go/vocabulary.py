"""The names by which Go's handlers and its rules understand each other. No program can spell the bracketed ones."""

# Hidden definitions at the top of a file.
PACKAGE = "<package>"
BUILD = "<build>"
IMPORT = "<import>"  # an import that goes by the name which its package declares

# The home under which an interface is found, by the name of one thing that it requires.
REQUIRED = "<required>"

# Library types. A pointer stands for what it points to.
SLICE, MAP, CHANNEL, RESULTS = "<slice>", "<map>", "<channel>", "<results>"

# Special terms.
INDEXED = "indexed"  # an element, or a generic with its arguments
RANGED = "ranged"  # one of the variables of a range loop
RESULT = "result"  # one of several results
KEY = "key"  # a name before the colon in a composite literal: a field, or a value
OPERATION = "operation"  # the operand that has a named type
CONSTRAINT = "constraint"  # of one of a type's parameters
