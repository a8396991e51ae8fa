"""Which programs this machine has, and what a sandbox must show for them to start."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .verdict import CannotRun

PATIENCE = 180
SYSTEM = [Path("/usr"), Path("/bin"), Path("/sbin")]

PYTHON_PROBE = "import sys; assert sys.version_info >= (3, 13)"
NODE_PROBE = "process.exit(process.allowedNodeEnvironmentFlags.has('--use-env-proxy') ? 0 : 1)"

# The name that a case asks for, and a command that succeeds if it is there.
PROBES = {
    "curl with HTTP/2": ["curl", "--http2", "--version"],
    "Python 3.13": ["python3", "-I", "-c", PYTHON_PROBE],
    "pip": ["python3", "-I", "-c", "import pip"],
    "websockets": ["python3", "-I", "-c", "from websockets.sync.client import connect"],
    "Node with NODE_USE_ENV_PROXY": ["node", "-e", NODE_PROBE],
    "cargo": ["cargo", "--version"],
    "user namespaces": ["bwrap", "--unshare-user", "--dev-bind", "/", "/", "true"],
}


@dataclass(frozen=True)
class Toolbox:
    lictor: Path
    certificates: Path


@cache
def locate(need: str) -> tuple[Path, ...]:
    """The directories outside the system's that `sandbox.read` must name for this need."""
    probe = PROBES.get(need)
    program = shutil.which(probe[0] if probe else need)
    if program is None:
        raise CannotRun(f"it needs {need}")
    if probe and subprocess.run(probe, capture_output=True, timeout=PATIENCE).returncode:
        raise CannotRun(f"it needs {need}, and {program} does not offer that")
    folder = Path(program).parent
    if any(folder.is_relative_to(system) for system in SYSTEM):
        return ()
    if need == "cargo" and (folder / "rustup").exists():
        return folder, Path(os.environ.get("RUSTUP_HOME", Path.home() / ".rustup"))
    return (folder.parent,)


def host_environment() -> dict[str, str]:
    """What a person's shell would give `lictor`, without this machine's own proxy or mirrors."""
    return {
        name: os.environ[name] for name in ["PATH", "HOME", "RUSTUP_HOME"] if name in os.environ
    }


def outside(*command: str | Path, cwd: Path | None = None) -> str:
    """Runs a command of the test's own, unconfined, and returns its output."""
    environment = {**host_environment(), **GIT_AUTHOR, **GIT_WITHOUT_SETTINGS}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=PATIENCE
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed: {done.stderr}")
    return done.stdout.strip()


GIT_AUTHOR = {
    "GIT_AUTHOR_NAME": "Coder",
    "GIT_AUTHOR_EMAIL": "coder@example.com",
    "GIT_COMMITTER_NAME": "Coder",
    "GIT_COMMITTER_EMAIL": "coder@example.com",
}
GIT_WITHOUT_SETTINGS = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
