"""Installs the benchmark's pages, and serves them on loopback with episode.js."""

import runpy
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def install() -> Path:
    """The folder of the pages, in the cache of the other apps."""
    launcher = runpy.run_path(str(HERE.parent / "apps/apps"))
    app = launcher["APPS"]["miniwob"]
    launcher["DATA"].mkdir(parents=True, exist_ok=True)
    launcher["ensure_installed"](app)
    return app.home / "miniwob/html"


class Handler(SimpleHTTPRequestHandler):
    # The pages don't name their encoding.
    extensions_map = {".html": "text/html; charset=utf-8"}

    def do_GET(self) -> None:
        if self.path != "/core/core.js":
            return super().do_GET()
        body = Path(self.translate_path(self.path)).read_bytes() + (HERE / "episode.js").read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", "text/javascript; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve(folder: Path) -> Iterator[int]:
    """Gives the port."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
