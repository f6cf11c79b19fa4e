"""Put and search over MCP with 50,000 memories, and the time from a post to an agent that waits for it.

Memories are 20 to 60 words, drawn by frequency from the documentation in Python's standard library; a fifth cite a
symbol. Embedding all would take minutes, so the real model embeds 500 and each stored vector is one of those plus
noise. That keeps the cost of a search and says nothing of its quality. Queries and the timed puts use the real model.
"""

import argparse
import os
import random
import re
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from pydoc_data.topics import topics
from statistics import median, quantiles

import numpy as np

from benchmarks import programs
from benchmarks.client import Client
from benchmarks.corpora import DOWNLOADS
from repolake.catalog.settings import load_settings
from repolake.catalog.store.database import writing
from repolake.catalog.store.memory import memories, vectors
from repolake.catalog.store.memory.records import Memory, Scope
from repolake.pipelines.identity import repository_of
from repolake.stages.embed.embedder import load_embedder
from repolake.stages.embed.models import model_id

WORDS = re.findall(r"[a-z]+", " ".join(topics.values()).lower())
CALLS = 100
FILES = 100


def text(rng: random.Random, least: int, most: int) -> str:
    return " ".join(rng.choices(WORDS, k=rng.randint(least, most)))


def fill(root: Path, count: int, rng: random.Random) -> None:
    for number in range(FILES):
        (root / f"m{number}.py").write_text(f"def f{number}():\n    return {number}\n")
    scope, settings = Scope(repository_of(root), "benchmark"), load_settings(root, {})
    cited = [[] if number % 5 else [f"m{number % FILES}.py::f{number % FILES}"] for number in range(count)]
    new = [Memory(key=f"note-{at}", value=text(rng, 20, 60), symbols=symbols) for at, symbols in enumerate(cited)]
    real = load_embedder(settings).passages([each.value for each in new[:500]])
    noise = np.random.default_rng(0).standard_normal((count, real.shape[1]), np.float32) * 0.02
    made = real[np.arange(count) % len(real)] + noise
    with writing() as db:
        stored = [memories.put(db, scope, each) for each in new]
        vectors.save(db, model_id(settings), stored, made / np.linalg.norm(made, axis=1, keepdims=True))


def timed(client: Client, tool: str, calls: list[dict[str, object]]) -> list[float]:
    times = []
    for arguments in calls:
        started = time.perf_counter()
        client.call(tool, **arguments)
        times.append(time.perf_counter() - started)
    return times


def deliveries(sender: Client, receiver: Client, rng: random.Random) -> list[float]:
    def wait(subject: str) -> float:
        assert subject in receiver.call("inbox_wait")
        return time.perf_counter()

    sender.call("room_create", room="benchmark")
    times = []
    with ThreadPoolExecutor(1) as pool:
        for number in range(20):
            arrival = pool.submit(wait, f"post {number}")
            time.sleep(rng.uniform(0.15, 0.3))
            started = time.perf_counter()
            sender.call("room_post", room="benchmark", subject=f"post {number}")
            times.append(arrival.result() - started)
            receiver.call("inbox_ack")
    return times


def show(measure: str, times: list[float], target_ms: int) -> None:
    middle, slow = median(times) * 1e3, quantiles(times, n=20)[-1] * 1e3
    print(f"| {measure} | {middle:.1f} ms | {slow:.1f} ms | {target_ms} ms |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=50_000)
    count, rng = parser.parse_args().memories, random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        root, home = Path(folder, "repository"), Path(folder, "home")
        for each in (root, home / "cache", DOWNLOADS / "models"):
            each.mkdir(parents=True, exist_ok=True)
        (home / "cache/models").symlink_to((DOWNLOADS / "models").resolve())
        os.environ["REPOLAKE_HOME"] = str(home)
        fill(root, count, rng)
        ours = programs.repolake(root, home)
        ours.output("scan", "--pipeline", "full")
        print("| Measure | Median | 95th percentile | Target |\n|---|---|---|---|")
        with Client(ours, "serve", "--tools", "all") as client:
            queries = [{"query": text(rng, 3, 8)} for _ in range(CALLS)]
            client.call("memory_search", query="warm up")
            time.sleep(3)  # the server's own start-up work
            assert "keywords alone" not in client.call("memory_search", query="class attribute")
            show(f"`memory_search`, {count:,} memories", timed(client, "memory_search", queries), 30)
            puts = [{"key": f"new-{number}", "value": text(rng, 20, 60)} for number in range(CALLS)]
            show(f"`memory_put`, {count:,} memories", timed(client, "memory_put", puts), 20)
            other = replace(ours, variables=ours.variables | {"REPOLAKE_AGENT_ID": "receiver"})
            with Client(other, "serve", "--tools", "all") as receiver:
                time.sleep(3)
                show("`room_post` to `inbox_wait`", deliveries(client, receiver, rng), 100)


if __name__ == "__main__":
    main()
