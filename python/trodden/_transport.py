"""How a call reaches Trodden: through the pipes of a process of our own, or over HTTP."""

import itertools
import json
import os
import shutil
import subprocess
import sysconfig
import threading
import urllib.error
import urllib.request
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from datetime import date
from typing import Any


class TroddenError(Exception):
    """`kind` is a word such as `invalid`, `not_found`, `conflict`, `forbidden`, `busy` or `unavailable`."""

    def __init__(self, kind: str, error: str, hint: str | None = None) -> None:
        super().__init__(kind, error, hint)
        self.kind, self.error, self.hint = kind, error, hint

    def __str__(self) -> str:
        return f"{self.error}; {self.hint}" if self.hint else self.error


def _raised(fault: Mapping[str, Any]) -> TroddenError:
    return TroddenError(fault["kind"], fault["error"], fault.get("hint"))


def _date_as_text(value: object) -> str:
    if not isinstance(value, date):
        raise TypeError(f"a value of type {type(value).__name__} has no form in JSON")
    return value.isoformat()


def _encoded(value: object) -> bytes:
    # Half of a surrogate pair, which a page's text may hold, has no form in UTF-8.
    return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_date_as_text).encode(errors="replace")


def _program() -> str:
    folders = [sysconfig.get_path("scripts"), sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")), os.environ.get("PATH", "")]
    found = os.environ.get("TRODDEN_PROGRAM") or shutil.which("trodden", path=os.pathsep.join(folders))
    if not found:
        raise TroddenError("unavailable", "the program `trodden` was not found", "install this package from its wheel, or set TRODDEN_PROGRAM")
    return found


class Pipe:
    """The process ends when its input closes, so it never outlives this one."""

    def __init__(self, arguments: Sequence[str], variables: Mapping[str, str]) -> None:
        command = [_program(), "serve", "--pipe", *arguments]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, **variables})
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers, self._writing, self._has_ended = itertools.count(), threading.Lock(), False
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        assert self._process.stdout
        with self._process.stdout as lines, suppress(ValueError):
            for reply in map(json.loads, lines):
                self._waiting.pop(reply["id"]).set_result(reply)
        with self._writing:
            self._has_ended = True
        for future in self._waiting.values():
            future.set_result(None)

    def call(self, operation: str, fields: Mapping[str, Any]) -> Any:
        assert self._process.stdin
        number, future = next(self._numbers), Future[Any]()
        line = f"{number} {operation} ".encode() + _encoded(fields)
        with self._writing, suppress(OSError):
            if self._has_ended or self._process.stdin.closed:
                future.set_result(None)
            else:
                self._waiting[number] = future
                self._process.stdin.write(line + b"\n")
                self._process.stdin.flush()
        reply = future.result()
        if reply is None:
            raise TroddenError("unavailable", "the process of this memory has ended", "unless it was closed, its standard error says why")
        if "fault" in reply:
            raise _raised(reply["fault"])
        return reply["output"]

    def close(self) -> None:
        assert self._process.stdin
        with self._writing, suppress(OSError):
            self._process.stdin.close()
        self._process.wait()


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    """A redirect would carry the token to another server."""

    def redirect_request(self, *_: Any) -> None:
        return None


class Http:
    def __init__(self, url: str, token: str | None) -> None:
        self._url, self._opener = url.rstrip("/"), urllib.request.build_opener(_NoRedirect)
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})

    def call(self, operation: str, fields: Mapping[str, Any]) -> Any:
        try:
            with self._opener.open(urllib.request.Request(f"{self._url}/v1/{operation}", _encoded(fields), self._headers), timeout=900) as response:
                return json.load(response)
        except urllib.error.HTTPError as error:
            with error, suppress(ValueError, KeyError, TypeError):
                raise _raised(json.load(error)) from None
            raise TroddenError("unavailable", f"the server answered {error.code}", "check that the address is Trodden's") from None
        except OSError as error:
            raise TroddenError("unavailable", f"the server can't be reached: {error}", "after `run`, ask again with the same key") from None

    def close(self) -> None:
        """Each call has had a connection of its own."""
