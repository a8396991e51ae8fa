import asyncio
import os
import sys

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools.mcp_tool.mcp_session_manager import StreamableHTTPConnectionParams
from google.adk.tools.mcp_tool.mcp_toolset import McpToolset


async def main() -> None:
    lictor = McpToolset(
        connection_params=StreamableHTTPConnectionParams(
            url=f"{os.environ['LICTOR_URL']}/mcp",
            headers={"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"},
        )
    )
    agent = LlmAgent(name="assistant", model=os.environ["MODEL"], tools=[lictor])
    async with InMemoryRunner(agent=agent) as runner:
        await runner.run_debug(sys.argv[1])


asyncio.run(main())
