"""A bare MCP client over stdio, so that a round trip is the server's time and next to none of a client's."""

import json
import subprocess
import time
from collections.abc import Iterable
from statistics import median
from typing import Any, Self

from benchmarks.programs import Program


class Client:
    def __init__(self, program: Program, *arguments: str) -> None:
        started = time.perf_counter()
        self.process = program.start(*arguments, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._requests = 0
        identity = {"name": "benchmark", "version": "1"}
        self._request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": identity})
        self.handshake_seconds = time.perf_counter() - started
        self._send({"method": "notifications/initialized"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.stdin.close()
        try:
            self.process.wait(10)
        except subprocess.TimeoutExpired:
            self.process.kill()

    def call(self, tool: str, **arguments: object) -> str:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        if result.get("isError"):
            raise RuntimeError(f"{tool} {arguments}: {result['content']}")
        return result["content"][0]["text"]

    def median_seconds(self, tool: str, calls: Iterable[dict[str, object]]) -> float:
        """Each call is made once, after a first that is not counted."""
        times = []
        for arguments in calls:
            started = time.perf_counter()
            self.call(tool, **arguments)
            times.append(time.perf_counter() - started)
        return median(times[1:])

    def _request(self, method: str, parameters: dict[str, object]) -> Any:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": parameters})
        while (reply := json.loads(self.process.stdout.readline())).get("id") != self._requests:
            pass
        if "error" in reply:
            raise RuntimeError(f"{method}: {reply['error']}")
        return reply["result"]

    def _send(self, message: dict[str, object]) -> None:
        self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.process.stdin.flush()
