"""One case's own workspace, configuration, mocks and processes."""

import json
import secrets
import subprocess
from contextlib import ExitStack
from pathlib import Path

from . import mock
from .journal import Journal
from .processes import Host, Ran, Started
from .toolbox import GIT_AUTHOR, Toolbox, host_environment, locate
from .verdict import expect

CONFIGURATION = """
server.listen = "127.0.0.1:0"
store.dir = "state"
workspace.root = "workspace"
agents.coder.token = {{ env = "CODER_TOKEN" }}
people.ops = {{ token = {{ env = "OPS_TOKEN" }}, roles = ["approver"] }}
http.extra_ca = [{ca}]
sandbox.read = {read}
sandbox.env = {{ {author} }}
{settings}
{rules}
"""


class Desk:
    def __init__(self, toolbox: Toolbox, folder: Path, cleanup: ExitStack) -> None:
        self.folder, self.workspace = folder, folder / "workspace"
        self.workspace.mkdir()
        self.secret = f"sk-{secrets.token_hex(16)}"
        # A command that `lictor` is started under.
        self.wrapper: list[str] = []
        self._toolbox, self._cleanup = toolbox, cleanup
        self._read: set[str] = set()
        self._tokens = {name: secrets.token_hex(24) for name in ["CODER_TOKEN", "OPS_TOKEN"]}

    def needs(self, *needs: str) -> None:
        self._read.update(str(folder) for need in needs for folder in locate(need))

    def mock(self, answer: mock.Answer, name: str = "localhost", tls: bool = True) -> mock.Mock:
        certificates = self._toolbox.certificates if tls else None
        return self._cleanup.enter_context(mock.serve(answer, certificates, name))

    def write(self, files: dict[str, str]) -> None:
        for name, text in files.items():
            (self.workspace / name).parent.mkdir(parents=True, exist_ok=True)
            (self.workspace / name).write_text(text)

    def configure(self, *rules: str, settings: str = "") -> None:
        text = CONFIGURATION.format(
            ca=json.dumps(str(self._toolbox.certificates / "ca.pem")),
            read=json.dumps(sorted(self._read)),
            author=", ".join(f'{name} = "{value}"' for name, value in GIT_AUTHOR.items()),
            settings=settings,
            rules="\n".join(rules),
        )
        (self.folder / "lictor.toml").write_text(text)

    def start(self, *arguments: str) -> Started:
        """Starts `lictor`, and stops it when the case ends."""
        name = secrets.token_hex(4)
        stdout, stderr = self.folder / f"{name}.out", self.folder / f"{name}.err"
        own = {"LICTOR_CONFIG": str(self.folder / "lictor.toml"), "API_KEY": self.secret}
        with stdout.open("w") as output, stderr.open("w") as errors:
            process = subprocess.Popen(
                [*self.wrapper, self._toolbox.lictor, *arguments],
                cwd=self.workspace,
                env={**host_environment(), **self._tokens, **own},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=errors,
            )
        started = Started(process, stdout, stderr)
        self._cleanup.callback(started.stop)
        return started

    def lictor(self, *arguments: str) -> Ran:
        return self.start(*arguments).wait()

    def start_confined(self, *command: str) -> Started:
        return self.start("run", "--agent", "coder", "--", *command)

    def run(self, *command: str) -> Ran:
        return self.start_confined(*command).wait()

    def shell(self, script: str) -> Ran:
        return self.run("sh", "-ec", script)

    def serve(self) -> Host:
        started = self.start("serve")
        started.until("the host listened", lambda: "listening on" in started.stdout.read_text())
        return Host(started, started.stdout.read_text().split()[-1], self._tokens["CODER_TOKEN"])

    def journal(self) -> Journal:
        journal = Journal(self.lictor("audit", "export").succeeded())
        for value in [self.secret, *self._tokens.values()]:
            expect(value not in journal.text, "the journal holds a secret")
        return journal
