"""Stand-ins for the extract and OCR stages, which misbehave on demand and need no model."""

import os
import time

import pyarrow as pa

from repolake.catalog.document_schemas import EXTRACTS


def extract(batch, settings):
    for data in batch["data"].to_pylist():
        if b"crashes" in data:
            os._exit(1)
        if b"swells" in data:
            hoard = b"x" * 2**29
            time.sleep(len(hoard))
    return _rows(batch, status="awaiting ocr", scans=1, texts=[])


def ocr(batch, settings):
    return _rows(
        batch, status="extracted", scans=0, texts=[{"page": 1, "text": f"giraffe in {settings.ocr_languages}"}]
    )


def _rows(batch, **values):
    return pa.Table.from_pylist([row | values for row in batch.to_pylist()], EXTRACTS)
