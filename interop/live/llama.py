"""llama.cpp's server, on loopback, with one thread."""

import os
import re
import secrets
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.places import INSTALLED
from sdks.seated import Seat

HOME = INSTALLED.parent / "live"
LOG = HOME / "llama-server.log"
LONGEST_START = 300


@contextmanager
def serving() -> Iterator[Seat]:
    """run.sh names the program and the weights."""
    key = secrets.token_hex(16)
    command = [os.environ["LLAMA_SERVER"], "--model", os.environ["LLAMA_GGUF"]]
    command += ["--host", "127.0.0.1", "--port", "0", "--offline", "--no-webui", "--no-warmup"]
    command += ["--threads", "1", "--threads-batch", "1", "--threads-http", "2"]
    command += ["--parallel", "1", "--ctx-size", "4096", "--temp", "0"]
    with LOG.open("w") as log:
        # With a key of its own, it answers only if the host has put that key in.
        environment = {"LLAMA_API_KEY": key, "OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        yield Seat(_origin(process), Path(os.environ["LLAMA_GGUF"]).name, key)
    finally:
        process.kill()
        process.wait()


def _origin(process: subprocess.Popen[bytes]) -> str:
    deadline = time.monotonic() + LONGEST_START
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"listening on (http://\S+)\s", LOG.read_text(errors="replace")):
            return found[1]
        time.sleep(0.2)
    raise RuntimeError(f"llama-server did not start:\n{LOG.read_text(errors='replace')[-2000:]}")
