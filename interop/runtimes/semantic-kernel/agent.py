import asyncio
import os
import sys

from semantic_kernel import Kernel
from semantic_kernel.agents import ChatCompletionAgent
from semantic_kernel.connectors.ai import FunctionChoiceBehavior
from semantic_kernel.connectors.ai.open_ai import OpenAIChatCompletion
from semantic_kernel.connectors.openapi_plugin import OpenAPIFunctionExecutionParameters


async def authorize(**_: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {os.environ['LICTOR_TOKEN']}"}


async def main() -> None:
    kernel = Kernel()
    kernel.add_plugin_from_openapi(
        "lictor",
        f"{os.environ['LICTOR_URL']}/v1/openapi.json?audience=agent",
        execution_settings=OpenAPIFunctionExecutionParameters(  # type: ignore[call-arg]
            auth_callback=authorize,
            # Without this, only public https addresses are called.
            server_url_validation_allowed_base_urls=[os.environ["LICTOR_URL"]],
            # The default, 5 seconds, would cut short a get_call that waits longer.
            timeout=310,
        ),
    )
    agent = ChatCompletionAgent(
        kernel=kernel,
        service=OpenAIChatCompletion(ai_model_id=os.environ["MODEL"]),
        function_choice_behavior=FunctionChoiceBehavior.Auto(maximum_auto_invoke_attempts=40),
    )
    print(await agent.get_response(sys.argv[1]))


asyncio.run(main())
