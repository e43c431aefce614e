"""Keeps compiled code on disk, for later processes.

An entry is a file whose name is a hash of all that the code depends on. It starts with a hash of
that name and the code, so damage shows. It is written under another name and then renamed, so no
process needs a lock or sees a part of one. Nothing depends on the cache: if it cannot be read or
written, code is compiled.
"""

import contextlib
import hashlib
import os
import re
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

DEFAULT_BYTES = 256 * 2**20
# Other files in the folder are never touched. A process that is killed may leave a draft.
_OWN_FILE = re.compile(r"[0-9a-f]{64}(\.\w+\.draft)?")
_HASH_BYTES = hashlib.sha256().digest_size


def folder() -> Path | None:
    chosen = os.environ.get("BKMA_CACHE")
    if chosen:
        return None if chosen == "off" else Path(chosen)
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "bkma/kernels")


def most_bytes() -> int:
    given = os.environ.get("BKMA_CACHE_BYTES", "").strip() or str(DEFAULT_BYTES)
    if not (given.isascii() and given.isdigit()):
        raise ValueError(f"BKMA_CACHE_BYTES is {given!r}, but must be a whole number of bytes")
    return int(given)


def key_of(parts: Iterable[str]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()


def fetch(key: str, build: Callable[[], bytes]) -> bytes:
    """The code that is kept under this key, or else what `build` makes."""
    place, limit = folder(), most_bytes()
    if place is None:
        return build()
    code = _read(place / key)
    if code is None:
        code = build()
        with contextlib.suppress(OSError):
            _write(place / key, code)
            _trim(place, limit)
    return code


def _seal(path: Path, code: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + code).digest()


def _read(path: Path) -> bytes | None:
    try:
        with path.open("rb") as entry:
            # The code will run in this process, so another user's is not to be trusted.
            if os.fstat(entry.fileno()).st_uid != os.geteuid():
                return None
            seal, code = entry.read(_HASH_BYTES), entry.read()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return code if seal == _seal(path, code) else None


def _write(path: Path, code: bytes) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(".draft", f"{path.name}.", path.parent)
    try:
        with open(descriptor, "wb") as entry:
            entry.write(_seal(path, code) + code)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)


def _trim(place: Path, limit: int) -> None:
    """Removes the entries that were used longest ago."""
    entries = []
    for entry in os.scandir(place):
        # Another process may be removing it too.
        with contextlib.suppress(FileNotFoundError):
            if _OWN_FILE.fullmatch(entry.name):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            Path(path).unlink(missing_ok=True)
