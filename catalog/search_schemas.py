"""The tables of the chunk and embed stages."""

import pyarrow as pa

CHUNKS = pa.schema(
    {
        "path": pa.string(),  # a crawled page's URL
        "id": pa.int64(),  # the symbol's, for the chunk that holds its name; else a hash of path and ordinal
        "scope": pa.string(),  # repo or web:<host>
        "language": pa.string(),
        "is_test": pa.bool_(),
        # The kind of the symbol. Without one: code (a file's top level), document, or text (any other file).
        "kind": pa.string(),
        "symbol_id": pa.int64(),
        "name": pa.string(),  # the symbol's qualified name, or the headings above a passage
        "line": pa.int32(),  # in a document with pages, counted within the page
        "end_line": pa.int32(),
        "page": pa.int32(),
        "text": pa.large_string(),
        "words": pa.large_string(),  # what keywords are matched against
        "card": pa.string(),  # what is embedded, if anything. It holds no path, so that a rename embeds nothing
        "card_id": pa.int64(),  # positive; a hash of the card
        "priority": pa.float32(),  # higher is embedded first
    }
)

# The columns that have a full-text index, and its options.
KEYWORDS = {"words": {"analyzer": "code", "split_identifiers": True, "stem": True, "remove_stop_words": True}}
