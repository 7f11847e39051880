"""A loopback image registry that serves one minimal image under every name."""

import gzip
import hashlib
import io
import json
import tarfile
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

MANIFEST_TYPE = "application/vnd.docker.distribution.manifest.v2+json"


def create_layer():
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        tar.addfile(tarfile.TarInfo("empty-file"))
    return archive.getvalue()


def compute_digest(content):
    return f"sha256:{hashlib.sha256(content).hexdigest()}"


def describe_blob(media_type, content):
    return {
        "mediaType": f"application/vnd.docker.{media_type}",
        "size": len(content),
        "digest": compute_digest(content),
    }


class Registry(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), RegistryHandler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.reset()
        layer = create_layer()
        rootfs = {"type": "layers", "diff_ids": [compute_digest(layer)]}
        config = json.dumps({"architecture": "amd64", "os": "linux", "config": {}, "rootfs": rootfs}).encode()
        compressed_layer = gzip.compress(layer)
        self.blobs = {compute_digest(content): content for content in (config, compressed_layer)}
        manifest = {
            "schemaVersion": 2,
            "mediaType": MANIFEST_TYPE,
            "config": describe_blob("container.image.v1+json", config),
            "layers": [describe_blob("image.rootfs.diff.tar.gzip", compressed_layer)],
        }
        self.manifest = json.dumps(manifest).encode()

    def reset(self):
        self.is_available = True
        self.next_manifest_delay_seconds = 0
        self.required_authorization = None
        self.request_headers = []


class RegistryHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        registry = self.server
        registry.request_headers.append(self.headers)
        if not registry.is_available:
            self.send_content(404, b"{}")
        elif registry.required_authorization not in (None, self.headers["Authorization"]):
            self.send_content(401, b'{"errors": [{"code": "UNAUTHORIZED", "message": "log in"}]}')
        elif "/manifests/" in self.path:
            delay_seconds, registry.next_manifest_delay_seconds = registry.next_manifest_delay_seconds, 0
            time.sleep(delay_seconds)
            self.send_content(200, registry.manifest, MANIFEST_TYPE)
        else:
            self.send_content(200, registry.blobs.get(self.path.rpartition("/")[2], b"{}"))

    do_HEAD = do_GET

    def send_content(self, status, content, content_type="application/json"):
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Docker-Content-Digest", compute_digest(content))
        self.send_header("Docker-Distribution-Api-Version", "registry/2.0")
        if status == 401:
            self.send_header("WWW-Authenticate", 'Basic realm="test"')
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def serve_registry(namespace):
    """Yield a registry that listens in `namespace`, an executor from `create_network_namespace`."""
    with namespace.submit(Registry).result() as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        try:
            yield registry
        finally:
            registry.shutdown()
