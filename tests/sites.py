"""Web sites on this machine's loopback, for crawls to read."""

import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    hangs: bool = False


def page(*links, text="words"):
    anchors = "".join(f'<a href="{link}">link</a>' for link in links)
    return typed(f"<html><body><p>{text}</p>{anchors}</body></html>", "text/html")


def typed(body, mime, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return Reply(body.encode() if isinstance(body, str) else body, headers={"Content-Type": mime, **headers})


def redirect(location):
    return Reply(status=302, headers={"Location": location})


class Site(ThreadingHTTPServer):
    """`routes` maps a path, or a host and path, to its reply. `requests` logs the headers of each by its path."""

    def __init__(self, routes, certificate=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.requests, self.connections = routes, [], 0
        self.closed = threading.Event()
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    @property
    def paths(self):
        return [path for path, _ in self.requests]

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, dict(self.headers)))
        routes, host = self.server.routes, self.headers["Host"].rpartition(":")[0]
        reply = routes.get(host + self.path) or routes.get(self.path) or Reply(status=404)
        if reply.hangs:
            self.server.closed.wait(30)
            return
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, value)
        with suppress(OSError):
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, *_):
        pass


def write_certificate(file, host):
    """A self-signed certificate with its key."""
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, host)])
    now = datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(host)]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    file.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return file
