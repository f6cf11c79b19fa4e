import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from repolake.catalog.settings import Settings
from repolake.catalog.snapshot import SnapshotReader
from repolake.pipelines.dag import load_pipeline
from repolake.pipelines.later.backlog import Backlog, Shelf
from repolake.pipelines.later.scan import scan_later_parts
from repolake.pipelines.update.indexer import Indexer, Request
from repolake.pipelines.update.summary import summarize


class Endpoint(ThreadingHTTPServer):
    """Embeds like an OpenAI-compatible service, and remembers what it was asked."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.texts, self.requests, self.refuses = [], 0, False
        self.more_dimensions = 0
        self.open = threading.Event()
        self.open.set()

    def settings(self, model="one", **more):
        url = f"http://127.0.0.1:{self.server_port}/v1"
        return Settings(**{"embed_model": f"openai:{model}", "embed_url": url, "ocr": "off"} | more)

    def handle_error(self, *_):
        """A client was killed."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests += 1
        self.server.open.wait()
        texts = [] if self.server.refuses else asked["input"]
        self.server.texts += texts
        dimensions = len(asked["model"]) + self.server.more_dimensions
        vectors = [[1 + zlib.crc32(f"{n}{text}".encode()) % 97 for n in range(dimensions)] for text in texts]
        body = json.dumps({"data": [{"index": n, "embedding": vector} for n, vector in enumerate(vectors)]}).encode()
        self.send_response(401 if self.server.refuses else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with Endpoint() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.open.set()
        server.shutdown()


@pytest.fixture
def run(pool, monkeypatch):
    """A whole scan with workers that stay warm. Gives its report, and the index as it then stands."""
    monkeypatch.setattr(pool, "shrink", lambda keep: None)

    def scan(root, settings, pipeline="full", folder=None, rebuild=False):
        indexer, request = Indexer(root, load_pipeline(pipeline), pool), Request(settings, rebuild=rebuild)
        indexer.reader = SnapshotReader(folder) if folder else indexer.reader
        report = scan_later_parts(indexer, request, summarize(indexer, indexer.update(request)))
        return report, Backlog(Shelf(root, indexer.reader.folder, indexer.pipeline), indexer.reader.latest(), settings)

    return scan
