"""LangGraph as a candidate for `lictor packet`: the prebuilt agent, with a SQLite checkpointer.

Nothing else is added, so the result is that of the runtime as it comes.
"""

import asyncio
import json
import os
import sys
from importlib.metadata import version
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver

PACKAGES = [
    "langchain",
    "langchain-mcp-adapters",
    "langchain-openai",
    "langgraph-checkpoint-sqlite",
]


def describe() -> None:
    configuration = {
        "agent": "create_agent",
        "checkpointer": "AsyncSqliteSaver",
        "durability": "sync",
        "door": "MCP",
        "packages": {name: version(name) for name in PACKAGES},
    }
    print(json.dumps({"version": version("langgraph"), "configuration": configuration}))


async def work(is_resuming: bool) -> None:
    client = MultiServerMCPClient(
        {
            "lictor": {
                "transport": "streamable_http",
                "url": f"{os.environ['LICTOR_URL']}/mcp",
                "headers": {"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"},
            }
        }
    )
    checkpoints = Path(os.environ["PACKET_STATE"], "checkpoints.sqlite")
    async with AsyncSqliteSaver.from_conn_string(str(checkpoints)) as checkpointer:
        graph = create_agent(
            ChatOpenAI(model=os.environ["OPENAI_MODEL"]),
            await client.get_tools(),
            system_prompt=os.environ["PACKET_INSTRUCTIONS"],
            checkpointer=checkpointer,
        )
        thread: RunnableConfig = {"configurable": {"thread_id": os.environ["PACKET_RUN"]}}
        task = {"role": "user", "content": os.environ["PACKET_TASK"]}
        state = await graph.ainvoke(
            None if is_resuming else {"messages": [task]}, thread, durability="sync"
        )
    print(state["messages"][-1].text)


if sys.argv[-1] == "describe":
    describe()
else:
    asyncio.run(work(is_resuming=sys.argv[-1] == "resume"))
