"""Runs the packet against each shipped candidate, and holds docs/packet.md to the results."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from harness import isolation
from harness.places import INSTALLED, INTEROP, LICTOR, LOGS

CANDIDATES = ["reference", "langgraph", "transcript", "cheat"]
PAGE = INTEROP.parent / "docs/packet.md"
RESULTS = LOGS / "packet"


def packet(*arguments: str | Path) -> Any:
    path = f"{INSTALLED / 'python/packet/bin'}{os.pathsep}{os.defpath}"
    command = [LICTOR, "packet", *arguments, "--json"]
    ran = subprocess.run(command, env={"PATH": path}, capture_output=True, text=True, timeout=900)
    if not ran.stdout:
        sys.exit(f"{command} gave no result:\n{ran.stderr}")
    return json.loads(ran.stdout)


def run(name: str) -> Any:
    return packet("run", "--candidate", name, "--out", RESULTS / name, "--patience", "3m")


def cell(finding: dict[str, str]) -> str:
    verdict, supplier = finding["verdict"].replace("_", " "), finding["supplied_by"]
    return f"{verdict}, {supplier}" if supplier else f"**{verdict}**"


def table(results: list[Any]) -> str:
    rows = [["Control", *(f"`{name}`" for name in CANDIDATES)], ["---"] * (len(CANDIDATES) + 1)]
    for control in results[0]["controls"]:
        rows.append([f"`{control}`", *(cell(result["controls"][control]) for result in results)])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def main() -> None:
    isolation.enter()
    shutil.rmtree(RESULTS, ignore_errors=True)
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(run, CANDIDATES))
    print(found := table(results))

    page, langgraph = PAGE.read_text(), results[CANDIDATES.index("langgraph")]["candidate"]
    if found not in page or f"LangGraph {langgraph['version']}" not in page:
        sys.exit(f"{PAGE} lacks this table, or LangGraph {langgraph['version']}. See {RESULTS}.")
    comparison = packet("compare", *(RESULTS / name for name in CANDIDATES))
    if comparison["winner"] != "reference":
        sys.exit(f"The reference did not win for unattended writes: {comparison}")


main()
