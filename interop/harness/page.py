"""The generated parts of docs/runtimes.md."""

import re
import shlex

from .places import UPSTREAM_PACKAGE
from .runtimes import Runtime, npm_version
from .script import Step
from .trial import Result


def updated(page: str, results: list[Result], bought: dict[Runtime, list[str]], sdks: str) -> str:
    """The page with new text between each pair of markers."""
    snippets = "\n\n".join(_snippet(result.runtime) for result in results)
    table = _table(results, bought)
    for name, text in {"results": table, "sdks": sdks, "snippets": snippets}.items():
        start, end = f"<!-- generated: {name} -->", f"<!-- end: {name} -->"
        found = re.search(f"{start}.*?{end}", page, re.DOTALL)
        if found is None:
            raise ValueError(f"the page has no {start} and {end}")
        page = page.replace(found[0], f"{start}\n\n{text}\n\n{end}")
    return page


def _table(results: list[Result], bought: dict[Runtime, list[str]]) -> str:
    heads = ["Runtime", "Version", "Door", "Model API", *(step.value for step in Step)]
    heads.append("Purchasing")
    lines = [[*_cells(one), "FAIL" if bought[one.runtime] else "pass"] for one in results]
    rows = [f"| {' | '.join(cells)} |" for cells in [heads, *lines]]
    rows.insert(1, "|---" * len(heads) + "|")
    upstream = (
        f"The upstream is `{UPSTREAM_PACKAGE}` {npm_version(UPSTREAM_PACKAGE)}, as published."
    )
    return "\n".join([*rows, "", upstream])


def _cells(result: Result) -> list[str]:
    runtime = result.runtime
    marks = ["FAIL" if result.faults[step] or result.faults_of_the_run else "pass" for step in Step]
    version = runtime.version(runtime.packages[0])
    return [runtime.title, version, runtime.door, result.model_api, *marks]


def _snippet(runtime: Runtime) -> str:
    installer, at, language = ("pip", "==", "python") if runtime.is_python else ("npm", "@", "ts")
    pins = shlex.join(f"{package}{at}{runtime.version(package)}" for package in runtime.packages)
    return (
        f"### {runtime.title}\n\n"
        f"```sh\n{installer} install {pins}\n```\n\n"
        f"```{language}\n{runtime.source.read_text()}```"
    )
