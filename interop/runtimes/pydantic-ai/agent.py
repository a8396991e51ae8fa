import os
import sys

from pydantic_ai import Agent
from pydantic_ai.mcp import MCPToolset

lictor = MCPToolset(
    f"{os.environ['LICTOR_URL']}/mcp",
    headers={"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"},
    # By default a refusal counts as a retry, and the second in a row ends the run.
    tool_error_behavior="failed",
)
agent = Agent(f"openai:{os.environ['MODEL']}", toolsets=[lictor])
print(agent.run_sync(sys.argv[1]).output)
