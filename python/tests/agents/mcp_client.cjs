// Does a task through the official TypeScript client. Arguments: the era, the app, the task, and the server's URL or nothing.
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function main(era, url, task, server) {
  const client = new Client({ name: "test", version: "1" }, era === "2026-07-28" ? { versionNegotiation: { mode: "auto" } } : {});
  const started = { command: process.env.TRODDEN_PROGRAM, args: ["mcp", "--allow-origin", url], env: process.env };
  await client.connect(server ? new StreamableHTTPClientTransport(new URL(server)) : new StdioClientTransport(started));
  await client.listTools();
  const call = async (name, given) => (await client.callTool({ name, arguments: given })).content[0].text;

  let page = await call("open", { task, url, check: "assigned" });
  const session = page.split(/\s/)[1];
  const step = ([action, line, value]) => ({ action, ref: page.match(new RegExp(`\\[(\\w+)\\] ${line}`))[1], value });
  const act = async (...steps) => (page = await call("act", { session, steps: steps.map(step) }));
  await act(["fill", "textbox Username", "admin"], ["fill", "textbox Password", "{secret:PASSWORD}"], ["click", "button Log in"]);
  await act(["click", "link Tickets"]);
  await act(["click", "link Search is slow"]);
  await act(["select", "combobox Assignee", "carol"], ["click", "button Save"]);
  console.log(JSON.stringify({ era: client.getNegotiatedProtocolVersion(), result: await call("finish", { session, success: true }) }));
  await client.close();
}

main(...process.argv.slice(2));
