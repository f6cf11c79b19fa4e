"""The parts of an index that follow the code map: documents, OCR text, chunks and vectors."""
