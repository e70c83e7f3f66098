// The AI SDK with a scripted model. Arguments: a server, the app's address, and the calls to make. It prints what the model was sent.

import { generateText, stepCountIs } from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { Memory } from "trodden";
import { aiTools } from "trodden/ai";

const [server, url] = process.argv.slice(2);
const calls: [string, object][] = JSON.parse(process.argv[4]);

const model = new MockLanguageModelV3({
  doGenerate: async () => {
    const call = calls.shift();
    return {
      content: [call ? { type: "tool-call", toolCallId: "call_0", toolName: call[0], input: JSON.stringify(call[1]) } : { type: "text", text: "Done." }],
      finishReason: { unified: call ? "tool-calls" : "stop", raw: undefined },
      usage: { inputTokens: { total: 0, noCache: 0, cacheRead: 0, cacheWrite: 0 }, outputTokens: { total: 0, text: 0, reasoning: 0 } },
      warnings: [],
    };
  },
});

await generateText({ model, prompt: "Go on.", stopWhen: stepCountIs(10), tools: await aiTools(new Memory({ url: server }), { app: "helpdesk", url }) });
const { tools, prompt } = model.doGenerateCalls.at(-1)!;
const results = prompt.flatMap((message) => (message.role === "tool" ? message.content : [])).map((part) => JSON.stringify(part));
console.log(JSON.stringify({ tools, results }));
