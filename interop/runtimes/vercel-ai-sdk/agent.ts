import { createMCPClient } from "@ai-sdk/mcp";
import { openai } from "@ai-sdk/openai";
import { generateText, isStepCount } from "ai";

const { LICTOR_URL, LICTOR_TOKEN, MODEL } = process.env;

const lictor = await createMCPClient({
  transport: {
    type: "http",
    url: `${LICTOR_URL}/mcp`,
    headers: { Authorization: `Bearer ${LICTOR_TOKEN}` },
  },
});
try {
  const { text } = await generateText({
    model: openai(`${MODEL}`),
    tools: await lictor.tools(),
    prompt: process.argv[2],
    stopWhen: isStepCount(40),
  });
  console.log(text);
} finally {
  await lictor.close();
}
