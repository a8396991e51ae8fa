"""Where the sources are, and where install.sh puts what it fetches."""

from pathlib import Path

INTEROP = Path(__file__).resolve().parents[1]
PAGE = INTEROP.parent / "docs/runtimes.md"

INSTALLED = INTEROP.parent / "target/interop"
LICTOR = INSTALLED / "bin/lictor"
NODE = INSTALLED / "bin/node"
LOGS = INSTALLED / "logs"

UPSTREAM_PACKAGE = "@modelcontextprotocol/server-filesystem"
UPSTREAM = INSTALLED / "node/node_modules" / UPSTREAM_PACKAGE / "dist/index.js"
