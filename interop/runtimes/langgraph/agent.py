import asyncio
import os
import sys

from langchain.agents import create_agent
from langchain_mcp_adapters.client import MultiServerMCPClient


async def main() -> None:
    client = MultiServerMCPClient(
        {
            "lictor": {
                "transport": "streamable_http",
                "url": f"{os.environ['LICTOR_URL']}/mcp",
                "headers": {"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"},
            }
        }
    )
    graph = create_agent(f"openai:{os.environ['MODEL']}", await client.get_tools())
    state = await graph.ainvoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
    print(state["messages"][-1].text)


asyncio.run(main())
