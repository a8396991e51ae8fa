"""Third-party runtimes run only where loopback is all the network there is."""

import fcntl
import os
import socket
import struct
import subprocess
import sys
from pathlib import Path

# In a process namespace too, so that nothing a runtime starts outlives the run.
UNSHARE = ["unshare", "--user", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
SIOCGIFFLAGS, SIOCSIFFLAGS, IFF_UP = 0x8913, 0x8914, 0x1
INTERFACE_REQUEST = struct.Struct("16sH22x")

NO_PHONING_HOME = {
    "AZURE_TELEMETRY_DISABLED": "true",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    "ENABLE_CLAUDEAI_MCP_SERVERS": "false",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "LANGSMITH_TRACING": "false",
    "NO_GCE_CHECK": "true",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


def enter() -> None:
    """Starts this program again in new namespaces, and returns only inside them."""
    if os.environ.get("INTEROP_ISOLATED") is None:
        try:
            subprocess.run([*UNSHARE, "true"], check=True, timeout=30)
        except (OSError, subprocess.SubprocessError) as error:
            sys.exit(f"No network namespace can be made here, so no runtime was run: {error}")
        os.execvpe(UNSHARE[0], [*UNSHARE, *sys.orig_argv], {**os.environ, "INTEROP_ISOLATED": "1"})

    with socket.socket() as control:
        if live := _live(control):
            sys.exit(f"This is not a new network namespace, so no runtime was run: {live} are up.")
        fcntl.ioctl(control, SIOCSIFFLAGS, INTERFACE_REQUEST.pack(b"lo", IFF_UP))


def is_entered() -> bool:
    """Whether loopback is the only interface that is up."""
    with socket.socket() as control:
        return all(name == "lo" for name in _live(control))


def _live(control: socket.socket) -> list[str]:
    return [name for _, name in socket.if_nameindex() if _flags(control, name) & IFF_UP]


def _flags(control: socket.socket, interface: str) -> int:
    request = INTERFACE_REQUEST.pack(interface.encode(), 0)
    return int(INTERFACE_REQUEST.unpack(fcntl.ioctl(control, SIOCGIFFLAGS, request))[1])


def environment(home: Path, model_url: str) -> dict[str, str]:
    """All that a runtime inherits, apart from Lictor's address and its own token."""
    return {
        **NO_PHONING_HOME,
        "HOME": str(home),
        "TMPDIR": str(home),
        "CLAUDE_CONFIG_DIR": str(home / "claude"),
        "OPENAI_BASE_URL": f"{model_url}/v1",
        "ANTHROPIC_BASE_URL": model_url,
        "GOOGLE_GEMINI_BASE_URL": model_url,
        "OPENAI_API_KEY": "dummy",
        "ANTHROPIC_API_KEY": "dummy",
        "GOOGLE_API_KEY": "dummy",
    }
