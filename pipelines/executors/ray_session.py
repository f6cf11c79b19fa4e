"""Starting or joining Ray without letting it reach out. Nothing else may import Ray before this has run."""

import contextlib
import logging
import os
import secrets
import socket
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from repolake.catalog.errors import RepolakeError, UsageError

_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # or Ray uploads the current folder under `uv run`
}
_LOOPBACK_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_REPORT_URL": "http://127.0.0.1:9",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # one for the process: Ray remembers the first that it sees
}
_CONNECT_TIMEOUT_S = 5

USERS_HOME = "REPOLAKE_USERS_HOME"  # a private Ray has a home of its own, but its stages find models in this one


@contextlib.contextmanager
def ray_session(address: str, cpus: int) -> Iterator[None]:
    """Without an address, a private Ray on this machine. A session that the calling program opened is used as it is."""
    if "ray" in sys.modules and sys.modules["ray"].is_initialized():
        yield
        return
    if address:
        _check_reachable(address)
    # Not in the user's temporary folder, whose path may be too long for Ray's sockets.
    folder = tempfile.TemporaryDirectory(prefix="repolake-", dir="/tmp", ignore_cleanup_errors=True)
    with folder as private, _environment(_QUIET if address else _QUIET | _LOOPBACK_ONLY):
        import ray

        try:
            # Ray puts the current folder on its workers' import path, and that may be the repository.
            with contextlib.chdir(private):
                if address:
                    _join(address)
                else:
                    _start(private, cpus)
            yield
        finally:
            ray.shutdown()


def _start(private: str, cpus: int) -> None:
    import ray
    from ray._private.ray_constants import ENABLE_RAY_CLUSTER

    if ENABLE_RAY_CLUSTER:
        raise RepolakeError("Ray was imported already and would listen on the network; call ray.init yourself first")
    # Without this file in its home, a Ray head asks three clouds' metadata services where it is running.
    Path(private, "ray_bootstrap_config.yaml").write_text("{}")
    with _environment({"HOME": private, "TMPDIR": private, USERS_HOME: str(Path.home())}):
        ray.init(
            address="local",
            num_cpus=cpus,
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.ERROR,
            _temp_dir=private,
        )


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address=address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:
        raise RepolakeError(f"cannot join Ray at {address}: {str(error).strip().partition(chr(10))[0]}") from None


def _check_reachable(address: str) -> None:
    """Ray itself would keep trying for minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise UsageError(f"the Ray address {address!r} is neither HOST:PORT nor auto")
    try:
        socket.create_connection((host, port), _CONNECT_TIMEOUT_S).close()
    except OSError as error:
        raise RepolakeError(f"cannot reach Ray at {address}: {error.strerror or error}") from None


@contextlib.contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name) for name in values}
    os.environ.update(values)
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
