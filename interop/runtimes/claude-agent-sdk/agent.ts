import { query } from "@anthropic-ai/claude-agent-sdk";

const { LICTOR_URL, LICTOR_TOKEN, MODEL } = process.env;

const messages = query({
  prompt: process.argv[2],
  options: {
    model: MODEL,
    mcpServers: {
      lictor: {
        type: "http",
        url: `${LICTOR_URL}/mcp`,
        headers: { Authorization: `Bearer ${LICTOR_TOKEN}` },
        alwaysLoad: true,
      },
    },
    // The SDK's own file and shell tools would go round Lictor.
    tools: [],
    allowedTools: ["mcp__lictor"],
  },
});
for await (const message of messages) {
  if (message.type === "result" && message.subtype === "success") console.log(message.result);
}
