"""The runtimes under test."""

import json
from dataclasses import dataclass
from pathlib import Path

from .places import INSTALLED, INTEROP, NODE


@dataclass(frozen=True)
class Runtime:
    folder: str
    title: str
    packages: tuple[str, ...]
    """What a user installs, as the package manager takes it."""
    door: str = "MCP"
    model: str = "scripted"

    @property
    def source(self) -> Path:
        (source,) = (INTEROP / "runtimes" / self.folder).glob("agent.*")
        return source

    @property
    def is_python(self) -> bool:
        return self.source.suffix == ".py"

    def command(self) -> list[Path]:
        if self.is_python:
            return [INSTALLED / "python" / self.folder / "bin/python", self.source]
        return [NODE, INSTALLED / "node/runtimes" / self.folder / self.source.name]

    def version(self, package: str) -> str:
        if not self.is_python:
            return npm_version(package)
        pins = self.source.with_name("requirements.txt").read_text().split()
        return dict(pin.split("==") for pin in pins if "==" in pin)[package.partition("[")[0]]


def npm_version(package: str) -> str:
    lock = json.loads((INTEROP / "package-lock.json").read_text())
    return str(lock["packages"][f"node_modules/{package}"]["version"])


RUNTIMES = [
    Runtime("openai-agents", "OpenAI Agents", ("openai-agents",)),
    # It picks its client by the model's name.
    Runtime("google-adk", "Google ADK", ("google-adk[mcp]",), model="gemini-scripted"),
    Runtime(
        "langgraph",
        "LangGraph",
        ("langgraph", "langchain", "langchain-openai", "langchain-mcp-adapters"),
    ),
    Runtime(
        "langgraph-builtin",
        "LangGraph with LangChain's own MCP client",
        ("langgraph", "langchain[mcp]", "langchain-openai"),
    ),
    Runtime("pydantic-ai", "Pydantic AI", ("pydantic-ai-slim[mcp,openai]",)),
    Runtime("claude-agent-sdk", "Claude Agent SDK", ("@anthropic-ai/claude-agent-sdk",)),
    Runtime("vercel-ai-sdk", "Vercel AI SDK", ("ai", "@ai-sdk/mcp", "@ai-sdk/openai")),
    Runtime("semantic-kernel", "Semantic Kernel", ("semantic-kernel",), door="OpenAPI"),
]
