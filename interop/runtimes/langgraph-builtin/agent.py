import asyncio
import os
import sys

from fastmcp import Client
from langchain.agents import create_agent
from langchain.mcp import MCPAdapter


async def main() -> None:
    client = Client(f"{os.environ['LICTOR_URL']}/mcp", auth=os.environ["LICTOR_TOKEN"])
    async with MCPAdapter(client) as lictor:
        graph = create_agent(f"openai:{os.environ['MODEL']}", await lictor.list_tools())
        state = await graph.ainvoke({"messages": [{"role": "user", "content": sys.argv[1]}]})
    print(state["messages"][-1].text)


asyncio.run(main())
