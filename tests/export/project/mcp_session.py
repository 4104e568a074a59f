"""Run in a download: `python mcp_session.py CALLS ARGUMENTS...`, against `mcp_tools.py --serve`.

Each item of the JSON list CALLS has a tool, its arguments, and the answer to an elicitation.
If every answer is null, the client cannot ask. It prints the schemas and the results as JSON.
"""

import asyncio
import json
import os
import sys

from fastmcp import Client
from fastmcp.client.elicitation import ElicitResult
from fastmcp.client.transports import StdioTransport


async def main():
    calls, results = json.loads(sys.argv[1]), []

    async def answer_elicitation(*request):
        action = calls[len(results)][2]
        return ElicitResult(action=action, content={} if action == "accept" else None)

    handler = answer_elicitation if any(action for _, _, action in calls) else None
    command = ["stand_in.py", "mcp_tools.py", "--serve", *sys.argv[2:]]
    transport = StdioTransport(sys.executable, command, dict(os.environ), keep_alive=False)
    async with Client(transport, elicitation_handler=handler) as client:
        schemas = {tool.name: tool.input_schema for tool in await client.list_tools()}
        for name, arguments, _ in calls:
            try:
                results.append((await client.call_tool(name, arguments)).content[0].text)
            except Exception as error:
                results.append(f"Error: {error}")
    print(json.dumps([schemas, results]))


asyncio.run(main())
