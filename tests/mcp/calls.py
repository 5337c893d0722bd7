"""Tool calls through the MCP SDK's client."""

import json


async def text(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.content[0].text


async def data(client, tool, **arguments):
    return json.loads(await text(client, tool, **arguments))


async def error(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content
    return result.content[0].text


async def select_first(client):
    await data(client, "codex_list_tasks")
    await data(client, "codex_select_task", number=1)
