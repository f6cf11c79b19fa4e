"""Parses and resolves a few files in this process, with no index around them."""

import pyarrow as pa

from repolake.catalog.schemas import SOURCES
from repolake.stages.languages.detect import PARSED, is_manifest, language_of
from repolake.stages.parse.stage import parse_sources
from repolake.stages.resolve.corpus import Corpus
from repolake.stages.resolve.stage import Resolver


def corpus_of(texts):
    files = [
        {"path": path, "content_id": str(hash(text)), "language": language_of(path, text), "text": text}
        for path, text in sorted(texts.items())
    ]
    for file in files:
        file["status"] = "indexed" if file["language"] in PARSED else "text"
    schema = pa.schema(dict.fromkeys(("path", "content_id", "language", "status"), pa.string()))
    sources = pa.Table.from_pylist([file for file in files if file["status"] == "indexed"], SOURCES)
    manifests = [file for file in files if is_manifest(file["path"], file["text"])]
    manifest_schema = pa.schema({"path": pa.string(), "text": pa.string()})
    return Corpus(
        pa.Table.from_pylist(files, schema), parse_sources(sources), pa.Table.from_pylist(manifests, manifest_schema)
    )


def resolve(texts):
    """The resolver's tables for a dict of path to text."""
    return Resolver(corpus_of(texts))(sorted(texts))
