"""An embedding endpoint on loopback. Texts that share words, or synonyms, get like vectors."""

import json
import re
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SYNONYMS = {"reimburse": "refund"}


def vector(text):
    values = [0.01] + [0.0] * 255
    for word in re.findall(r"[a-z]+", text.lower()):
        values[zlib.crc32(SYNONYMS.get(word, word).encode()) % 256] += 1
    return values


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"path": self.path, "key": self.headers["Authorization"]})
        rows = [{"index": index, "embedding": vector(text)} for index, text in enumerate(body["input"])]
        status, reply = 200, {"data": rows[::-1]}
        if self.server.replies:
            status, reply = self.server.replies.pop(0)
        elif len(rows) > self.server.most_texts:
            status, reply = 413, {"error": "too many"}
        data = json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def embedding_server():
    """`replies` are (status, body) to send before it answers properly again."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.replies, server.most_texts = [], [], 2048
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
