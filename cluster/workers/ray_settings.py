"""The environment that Ray starts in. Ray reads some of it on import, so it is set before the process starts.

By default a Ray head asks cloud metadata services where it runs, reports usage, and probes for a route to the internet.
"""

import os
import resource
import secrets
import site
import socket
from pathlib import Path

from sprouts.cluster.common.errors import InputError
from sprouts.cluster.common.processes import library_path

# Ray's object store holds the workers' news for a few leases: see `most_round_bytes` in coordinator/policy.py.
OBJECT_STORE_BYTES = 256 << 20
# The head has several connections for each node, and the usual limit of 1,024 would bound the cluster's size.
OPEN_FILES = 65_536
# Read by one_address.cpp.
LISTEN_ADDRESS = "SPROUTS_LISTEN_ADDRESS"

_ALWAYS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_USAGE_STATS_REPORT_URL": "",
    # Under `uv run`, Ray would upload the working folder and compile the extension again.
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Ray would answer a scheduler's SIGTERM with a stack trace.
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",
    # gRPC would note each connection that a stopping head closes.
    "GRPC_VERBOSITY": "ERROR",
    # Ray would run workers at a priority so low that any other job on the host starves them.
    "RAY_worker_niceness": "0",
    # Ray would kill workers when the whole host is short of memory, whoever uses it. Each keeps to its own bound.
    "RAY_memory_monitor_refresh_ms": "0",
    # A stopped node would wait for its worker to finish, which it never does.
    "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S": "0",
}
# Despite its name, this keeps Ray on loopback on every system.
_ONE_HOST = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


def for_run(address: str | None, home: Path) -> dict[str, str]:
    """For connecting to this cluster, or with None for starting a private one. `home` is an empty private folder."""
    if address is None:
        own_token = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": secrets.token_hex(32)}
        return _ALWAYS | _own_home(home) | _ONE_HOST | own_token
    # Ray 2.60 sends the token only when told to. A cluster that `sprouts node` did not start may have none.
    token = {} if "RAY_AUTH_MODE" in os.environ else _shared_token()
    is_loopback = address.startswith(("127.", "localhost:", "[::1]:"))
    return _ALWAYS | _preload(home) | token | (_ONE_HOST if is_loopback else {})


def for_node(listen_address: str, home: Path) -> dict[str, str]:
    """For a node that others can join, at one of the host's addresses."""
    if not (token := _shared_token()):
        raise InputError(f"a node needs the cluster's token: put one secret in RAY_AUTH_TOKEN or in {_token_file()}")
    return _ALWAYS | _own_home(home) | token | _preload(home) | {LISTEN_ADDRESS: listen_address}


def host_of(address: str) -> str:
    """The host in HOST:PORT."""
    return address.rpartition(":")[0].strip("[]")


def own_address(host: str) -> str:
    """The numeric address for a name or address of this host. Raises OSError if it is not this host's."""
    family, address = _resolve(host)
    with socket.socket(family) as probe:
        probe.bind((address, 0))
    return address


def address_towards(host: str) -> str:
    """The address of this host from which it reaches another. Asking the kernel this sends no packet."""
    family, address = _resolve(host)
    with socket.socket(family, socket.SOCK_DGRAM) as probe:
        probe.connect((address, 1))
        return str(probe.getsockname()[0])


def allow_many_open_files() -> None:
    """For this process and those that it starts."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _resolve(host: str) -> tuple[int, str]:
    """The family and the numeric address. Like Ray, it prefers IPv4."""
    return min((family, str(address[0])) for family, *_, address in socket.getaddrinfo(host, None))


def _token_file() -> Path:
    return Path(os.environ.get("RAY_AUTH_TOKEN_PATH") or Path.home() / ".ray" / "auth_token")


def _shared_token() -> dict[str, str]:
    """Empty if the user has set none."""
    if os.environ.get("RAY_AUTH_TOKEN"):
        return {"RAY_AUTH_MODE": "token"}
    return {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN_PATH": str(_token_file())} if _token_file().is_file() else {}


def _own_home(home: Path) -> dict[str, str]:
    # With a bootstrap configuration to read in its home, Ray does not ask the metadata services.
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {"HOME": str(home), "PYTHONUSERBASE": site.getuserbase()}


def _preload(home: Path) -> dict[str, str]:
    # The loader cannot take a path with a space or a colon, which the installed package's may have.
    link = home / "one_address.so"
    link.symlink_to(library_path("one_address"))
    return {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {link}".strip()}
