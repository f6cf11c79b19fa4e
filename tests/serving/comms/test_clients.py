import asyncio
import json
import os
import subprocess
from contextlib import asynccontextmanager

import pytest
from mcp import ClientSession, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp_types import Implementation

from repolake.serving.api import Repository
from repolake.serving.comms.presence import live_sessions

pytestmark = pytest.mark.usefixtures("home")

WRITES = {"agent_register", "room_create", "room_post", "inbox_ack"}


@asynccontextmanager
async def agent(program, root, client_name, **env):
    server = StdioServerParameters(command=program, args=["serve", "--no-watch"], cwd=root, env=os.environ | env)
    greeting = Implementation(name=client_name, version="1")
    async with stdio_client(server) as streams, ClientSession(*streams, client_info=greeting) as client:
        await client.initialize()

        async def ask(action, **arguments):
            tool = "comms_write" if action in WRITES else "comms"
            result = await client.call_tool(tool, {"action": action, "format": "json", **arguments})
            return json.loads(result.content[0].text)

        yield ask


def subjects(body):
    return [item["subject"] for item in body["items"]]


def test_clients_in_two_repositories_talk_and_go_on_after_a_restart(program, make_repo):
    shop, site = make_repo({}), make_repo({})

    async def talk():
        async with agent(program, shop.root, "Claude Code") as ann:
            await ann("room_create", room="all", scope="global")
            await ann("room_create", room="shop")
            async with agent(program, site.root, "codex") as bob:
                waits = [asyncio.create_task(bob("inbox_wait", timeout_s=100)) for _ in range(17)]
                done, waits = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
                assert "waiting already" in done.pop().result()["error"]
                live = sorted(each["client"] for each in (await bob("agent_list"))["items"] if each["sessions"])
                assert live == ["claude-code", "codex"]
                for each in waits:
                    each.cancel()
                # A cancelled wait gives its place back.
                async with asyncio.timeout(30):
                    while "error" in await bob("inbox_wait", timeout_s=0):
                        await asyncio.sleep(0.02)

                waiting = asyncio.create_task(bob("inbox_wait", timeout_s=100))
                await bob("room_post", room="all", subject="my own")
                await ann("room_post", room="shop", subject="not for bob")
                assert subjects(await bob("inbox_read")) == [] and not waiting.done()
                first = await ann("room_post", room="all", subject="one", body="the body")
                assert subjects(await waiting) == ["one"]
                assert (await bob("message_get", id=first["id"]))["body"] == "the body"
                await ann("room_post", room="all", subject="two")
                await bob("inbox_ack", through=first["id"])
                await bob("room_post", room="all", subject="my last")
            async with agent(program, site.root, "codex") as bob:
                assert subjects(await bob("inbox_read")) == ["two"]

    asyncio.run(talk())


def test_two_sessions_under_one_name(program, make_repo, cli, monkeypatch):
    repo = make_repo({})
    outsider = Repository(repo.root)
    outsider.room_create("work")
    monkeypatch.setenv("REPOLAKE_AGENT_ID", "twin")

    async def talk():
        async with agent(program, repo.root, "a") as first:
            await first("room_post", room="work", subject="before the second began")
            async with agent(program, repo.root, "a") as second:
                outsider.room_post("work", "for both")
                assert (await first("inbox_ack"))["acknowledged"] == 1
                await second("room_post", room="work", subject="from the second")
                assert subjects(await second("inbox_read")) == ["before the second began", "for both"]
                await second("inbox_ack")
                assert subjects(await first("inbox_read")) == ["from the second"]
                ids = [(await each("agent_register"))["session_id"] for each in (first, second)]
                assert len(set(ids)) == 2
            # This process is the client, so a command that it runs finds the session, as a hook would.
            assert json.loads(cli(repo.root, "comms", "agent-register", "--json").stdout)["session_id"] == ids[0]

    asyncio.run(talk())


@pytest.mark.parametrize("ending", ["close", "kill"])
def test_a_wait_keeps_no_server_alive(program, tmp_path, ending):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([program, "serve", "--no-watch"], cwd=tmp_path, text=True, **pipes) as server:
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
        wait = {"name": "comms", "arguments": {"action": "inbox_wait", "timeout_s": 3600}}
        for message in (
            {"id": 1, "method": "initialize", "params": hello},
            {"method": "notifications/initialized"},
            {"id": 2, "method": "tools/call", "params": wait},
            {"id": 3, "method": "tools/list"},
        ):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            if message.get("id") in (1, 3):
                assert json.loads(server.stdout.readline())["id"] == message["id"]
        assert [each.pid for each in live_sessions()] == [server.pid]
        {"close": server.stdin.close, "kill": server.kill}[ending]()
        server.wait(timeout=30)
    assert live_sessions() == []
