"""Runs the tests of interop/sdks in their own environment, and makes a table of the results."""

import subprocess
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from .places import INSTALLED, INTEROP, LOGS

LONGEST_RUN = 900
REQUIREMENTS = INTEROP / "sdks/requirements.txt"
APIS = {"Chat Completions": "openai", "Responses": "openai", "Messages": "anthropic"}
TOPICS = ["text", "tools", "streams", "discovery", "passthrough", "errors"]


@dataclass(frozen=True)
class Case:
    module: str
    name: str
    passed: bool


@dataclass(frozen=True)
class Result:
    cases: list[Case]
    faults: list[str]

    def table(self) -> str:
        pins = dict(pin.split("==") for pin in REQUIREMENTS.read_text().split())
        rows = [["SDK", "Version", "API", *(topic.title() for topic in TOPICS)]]
        for api, package in APIS.items():
            marks = [self._mark(api, topic) for topic in TOPICS]
            rows.append([f"`{package}`", pins[package], api, *marks])
        lines = [f"| {' | '.join(cells)} |" for cells in rows]
        return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]])

    def _mark(self, api: str, topic: str) -> str:
        of_topic = [case for case in self.cases if case.module == f"sdks.test_{topic}"]
        parameter = "[" + api.replace(" ", "")
        passes = [case.passed for case in of_topic if parameter in case.name]
        return "pass" if passes and all(passes) else "FAIL"


def run() -> Result:
    logs = LOGS / "sdks"
    logs.mkdir(parents=True)
    report = logs / "junit.xml"
    pytest: list[str | Path] = [INSTALLED / "python/sdks/bin/python", "-B", "-m", "pytest"]
    options = ["--tb=short", f"--junitxml={report}", f"--basetemp={logs / 'hosts'}"]
    ran = subprocess.run(
        [*pytest, *options, "sdks", "live/test_gate.py"],
        cwd=INTEROP,
        env={},
        capture_output=True,
        text=True,
        timeout=LONGEST_RUN,
    )
    found = ElementTree.parse(report).iter("testcase") if report.exists() else []
    # A failure, an error or a skip is a child element.
    cases = [Case(one.attrib["classname"], one.attrib["name"], len(one) == 0) for one in found]
    is_sound = ran.returncode == 0 and all(case.passed for case in cases)
    return Result(cases, [] if is_sound else [(ran.stdout + ran.stderr)[-8000:]])
