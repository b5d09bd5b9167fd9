// Makes the given calls with the official TypeScript client, which holds each result to its tool's output schema.

import { json } from "node:stream/consumers";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { transport, command, url, headers, calls, uri } = await json(process.stdin);
const transports = {
  stdio: () => new StdioClientTransport({ command, args: ["mcp"], env: process.env }),
  streamable: () => new StreamableHTTPClientTransport(new URL("/mcp", url), { requestInit: { headers } }),
  sse: () => new SSEClientTransport(new URL("/sse", url), { requestInit: { headers } }),
};

const client = new Client({ name: "tests", version: "1" });
await client.connect(transports[transport]());
const seen = {
  tools: (await client.listTools()).tools.map(({ name }) => name),
  results: await Promise.all(calls.map((call) => client.callTool(call))),
  record: JSON.parse((await client.readResource({ uri })).contents[0].text),
  templates: (await client.listResourceTemplates()).resourceTemplates,
  prompts: (await client.listPrompts()).prompts,
};
await client.close();
console.log(JSON.stringify(seen));
