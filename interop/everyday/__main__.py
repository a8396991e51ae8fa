"""Runs everyday programs under Lictor; when started as root, again as an ordinary user."""

import argparse
import os
import sys
import tempfile
import textwrap
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from . import mock, ordinary
from .cases import CASES
from .desk import Desk
from .toolbox import Toolbox, locate
from .verdict import CannotRun, Fault

TARGET = Path(__file__).resolve().parents[2] / "target"
AT_ONCE = 3


def main() -> int:
    parser = argparse.ArgumentParser(prog="just everyday", description=__doc__)
    parser.add_argument("--only", action="append", metavar="TEXT", help="cases with it in the name")
    parser.add_argument("--once", action="store_true", help="only as the present user")
    parser.add_argument("--lictor", type=Path, default=TARGET / "debug/lictor", help="the binary")
    programs = TARGET / "interop/everyday"
    parser.add_argument("--programs", type=Path, default=programs, help="its bin comes before PATH")
    options = parser.parse_args()

    names = [name for name in CASES if any(text in name for text in options.only or [""])]
    if not names:
        parser.error(f"no case has such a name; there are: {', '.join(CASES)}")
    lictor, programs = options.lictor.resolve(), options.programs.resolve()
    if not lictor.is_file():
        parser.error(f"{lictor} is missing; build it with `cargo build --workspace --bins`")
    os.environ["PATH"] = f"{programs / 'bin'}{os.pathsep}{os.environ['PATH']}"

    passed = _run_all(names, lictor)
    if os.geteuid() != 0:
        return 0 if passed else 1
    if not options.once:
        only = [f"--only={text}" for text in options.only or []]
        with tempfile.TemporaryDirectory(prefix="everyday-") as stage:
            passed &= ordinary.run(Path(stage), lictor, programs, only)
    return 0 if passed else 1


def _run_all(names: list[str], lictor: Path) -> bool:
    user = "root" if os.geteuid() == 0 else f"user {os.geteuid()}"
    print(f"As {user}:", flush=True)
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory(prefix="everyday-") as folder:
        try:
            locate("openssl")
        except CannotRun as why:
            sys.exit(f"No case was run: {why}, to make the mocks' certificates.")
        mock.make_certificates(Path(folder))
        with ThreadPoolExecutor(AT_ONCE) as pool:
            for verdict, report in pool.map(partial(_run, Toolbox(lictor, Path(folder))), names):
                verdicts[verdict] += 1
                print(f"{verdict:4} {report}", flush=True)
    counts = f"{verdicts['ok']} passed, {verdicts['FAIL']} failed, {verdicts['skip']} could not run"
    print(f"everyday, as {user}: {counts}", flush=True)
    return not verdicts["FAIL"] and not (verdicts["skip"] and os.environ.get("CI") == "true")


def _run(toolbox: Toolbox, name: str) -> tuple[str, str]:
    start = time.monotonic()
    try:
        with tempfile.TemporaryDirectory(prefix="everyday-") as folder, ExitStack() as cleanup:
            CASES[name](Desk(toolbox, Path(folder).resolve(), cleanup))
    except CannotRun as why:
        return "skip", f"{name}: {why}"
    except Fault as fault:
        steps = traceback.extract_tb(fault.__traceback__)
        step = [step for step in steps if Path(step.filename).parent.name == "cases"][-1]
        details = f"{Path(step.filename).name}:{step.lineno}: {fault}"
    except Exception:
        details = traceback.format_exc()
    else:
        return "ok", f"{name} ({time.monotonic() - start:.1f} s)"
    return "FAIL", f"{name}\n{textwrap.indent(details.rstrip(), '     ')}"


sys.exit(main())
