"""Runs every runtime against the host, and checks that docs/runtimes.md says what happened."""

import argparse
import difflib
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

from . import documents, isolation, page, purchasing, sdks, trial
from .places import LOGS, PAGE
from .runtimes import RUNTIMES

AT_ONCE = 2


def main() -> int:
    parser = argparse.ArgumentParser(prog="just interop", description=__doc__)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--write", action="store_true", help="update the page")
    folders = [runtime.folder for runtime in RUNTIMES] + ["sdks"]
    choice.add_argument("--only", action="append", choices=folders, help="leaves the page alone")
    options = parser.parse_args()

    isolation.enter()
    shutil.rmtree(LOGS, ignore_errors=True)
    LOGS.mkdir(parents=True)
    passes = [_report(name, faults) for name, faults in documents.faults().items()]
    chosen = [runtime for runtime in RUNTIMES if runtime.folder in (options.only or folders)]
    results = []
    with ThreadPoolExecutor(AT_ONCE) as pool:
        for result in pool.map(trial.run, chosen):
            results.append(result)
            passes.append(_report(result.runtime.title, result.complaints()))
        bought = purchasing.run(chosen, pool) if chosen else {}
    passes += [_report(f"{one.title}, purchasing", faults) for one, faults in bought.items()]
    if "sdks" in (options.only or folders):
        of_sdks = sdks.run()
        passes.append(_report(f"The providers' SDKs ({len(of_sdks.cases)} tests)", of_sdks.faults))
        if not options.only:
            new = page.updated(PAGE.read_text(), results, bought, of_sdks.table())
            passes.append(_report(PAGE.name, _check_page(new, options.write)))

    if not all(passes):
        print(f"The logs are in {LOGS}.")
    print(f"interop: {passes.count(True)} passed, {passes.count(False)} failed")
    return 0 if all(passes) else 1


def _check_page(new: str, write: bool) -> list[str]:
    old = PAGE.read_text()
    if write:
        PAGE.write_text(new)
    elif new != old:
        changes = difflib.unified_diff(old.splitlines(), new.splitlines(), lineterm="", n=0)
        return ["it is stale; `just interop --write` updates it", *changes]
    return []


def _report(name: str, faults: list[str]) -> bool:
    print(f"{'FAIL' if faults else 'ok  '} {name}", *faults, sep="\n     ", flush=True)
    return not faults


sys.exit(main())
