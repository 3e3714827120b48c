// Drives belljar with the official TypeScript client. The arguments are the mode, then a URL or a command.
import assert from "node:assert";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [mode, first, ...args] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } });
client.setRequestHandler("elicitation/create", async (question) => {
  assert.match(question.params.message, /order: 7/);
  return { action: "accept", content: { approve: true } };
});
await client.connect(
  first.startsWith("http:")
    ? new StreamableHTTPClientTransport(new URL(first), { requestInit: { headers: { Authorization: "Bearer ann" } } })
    : new StdioClientTransport({ command: first, args, env: process.env }),
);
console.log(client.getNegotiatedProtocolVersion(), ...(await client.listTools()).tools.map((tool) => tool.name));
const run = (code, session) => client.callTool({ name: "execute_python", arguments: { code, session } });
const made = await run("x = 6; open('a.gif', 'wb').write(b'GIF89a' + bytes(9))", "new");
const used = await run("print(x * 7)", made.structuredContent.value.session);
const paid = await client.callTool({ name: "pay", arguments: { order: 7 } });
console.log(made.content[1].type, used.content[0].text.split("\n")[0], paid.content[0].text);
await client.close();
