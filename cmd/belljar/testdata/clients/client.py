"""Drives belljar with the official Python client. The arguments are the mode, then a URL or a command."""

import asyncio
import os
import sys

import httpx2
from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client


async def approve(_context, question):
    assert "order: 7" in question.message
    return types.ElicitResult(action="accept", content={"approve": True})


async def main(mode, first, *rest):
    server = StdioServerParameters(command=first, args=list(rest), env=dict(os.environ))
    if first.startswith("http:"):
        server = streamable_http_client(first, http_client=httpx2.AsyncClient(headers={"Authorization": "Bearer ann"}))
    async with Client(server, mode=mode, elicitation_callback=approve) as client:
        print(client.protocol_version, *(tool.name for tool in (await client.list_tools()).tools))
        code = "x = 6\nfor n in range(9): open(f'{n}.png', 'wb').write(b'GIF89a' + bytes(300_000))"
        first = await client.call_tool("execute_python", {"code": code, "session": "new"})
        session = first.structured_content["value"]["session"]
        second = await client.call_tool("execute_python", {"code": "print(x * 7)", "session": session})
        paid = await client.call_tool("pay", {"order": 7})
        print(first.content[1].type, second.content[0].text.split()[0], paid.content[0].text)


asyncio.run(main(*sys.argv[1:]))
