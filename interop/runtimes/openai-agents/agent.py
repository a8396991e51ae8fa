import asyncio
import os
import sys

from agents import Agent, Runner
from agents.mcp import MCPServerStreamableHttp


async def main() -> None:
    async with MCPServerStreamableHttp(
        {
            "url": f"{os.environ['LICTOR_URL']}/mcp",
            "headers": {"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"},
        },
        # The default, 5 seconds, would cut short a get_call that waits longer.
        client_session_timeout_seconds=310,
    ) as lictor:
        agent = Agent(name="assistant", model=os.environ["MODEL"], mcp_servers=[lictor])
        result = await Runner.run(agent, sys.argv[1], max_turns=40)
    print(result.final_output)


asyncio.run(main())
