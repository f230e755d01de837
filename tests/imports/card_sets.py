"""Records and files in the layouts of MRCR, Graphwalks and LongBench v2."""

import hashlib
import io
import json
import random

import pyarrow as pa
import pyarrow.parquet as pq

from hayrick.generators.registry import BENCHMARKS
from tests.imports.raw import prose

CODE = "aB3dE5gH7j"
SHORT_GRAPHS, LONG_GRAPHS = BENCHMARKS["graphwalks"].pin.files
_EXAMPLE_GRAPH = (
    "\nAn example has these edges:\nuvwx -> alke\n\nOperation:\nFind the parents of node alke.\n"
    "Final Answer: [uvwx]\n\nThe graph has these edges:\n"
)


def mrcr_record(needles=2, number=2, fillers=3, seed=0, **fields):
    """Its examples make the asked request too, and one of its other requests begins as the asked one does."""
    rng = random.Random(seed)
    asked = "write an email about St. Ives"
    requests = (
        [asked] * needles + ["write an email about St. Ives Bay"] + ["write a poem about fog"] * fillers
    )
    rng.shuffle(requests)
    messages = [{"role": "user", "content": f"Examples:\nUser: {asked}\nAssistant: Dear all"}]
    for place, request in enumerate(requests):
        reply = f"**{seed}.{place}** 🌊 {{context}}\n\nUser:\n{prose(25, place)} "
        messages += [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
    desired = [index for index, message in enumerate(messages) if message["content"] == asked][number - 1]
    ordinal = f"{number}{({1: 'st', 2: 'nd', 3: 'rd'}).get(number, 'th')}"
    query = f"Prepend {CODE} to the {ordinal} (1 indexed) email about St. Ives. Write nothing else."
    return {
        "prompt": json.dumps([*messages, {"role": "user", "content": query}]),
        "answer": CODE + messages[desired + 1]["content"],
        "random_string_to_prepend": CODE,
        "n_needles": needles,
        "desired_msg_index": desired,
        "date_added": "2025-12-05",
    } | fields


def node(number):
    return hashlib.md5(str(number).encode()).hexdigest()[:10]


def graph_record(edges, start, answer, depth=None, phrase="with depth"):
    """Nodes are given by number. Without a depth, it asks for parents."""
    asked = f"Find the parents of node {node(start)}."
    if depth is not None:
        asked = f"Perform a BFS from node {node(start)} {phrase} {depth}."
    graph = "\n".join(f"{node(source)} -> {node(target)}" for source, target in edges)
    return {
        "prompt": f"{_EXAMPLE_GRAPH}{graph}\n\n\nOperation:\n{asked}\n\nEnd with:\nFinal Answer: [a, b]\n",
        "answer_nodes": [node(number) for number in answer],
        "problem_type": "parents" if depth is None else "bfs",
        "date_added": "04-12-2025",
    }


def ring(size):
    return [(number, (number + 1) % size) for number in range(size)]


def longbench_record(number=0, **fields):
    return {
        "_id": f"66f{number:021x}",
        "domain": "Single-Document QA",
        "difficulty": ("easy", "hard")[number % 2],
        "length": ("short", "medium", "long")[number % 3],
        "question": " Who waited? ",
        **{f"choice_{letter}": f" Pilot {place}\n" for place, letter in enumerate("ABCD")},
        "answer": "C",
        "context": f"\n{prose(200, number)}\n",
    } | fields


def parquet(records):
    pq.write_table(pa.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


def hub_files():
    """Each benchmark's files by path. The last conversation and the last graph have wrong golds."""
    conversations = {
        name: [
            mrcr_record(int(name[0]), 1 + part, fillers, seed=3 * number + part)
            for part, fillers in enumerate([3, 220] if number == 0 else [3])
        ]
        for number, name in enumerate(BENCHMARKS["mrcr"].pin.files)
    }
    conversations["8needle/8needle_1.parquet"][0]["answer"] = f"{CODE}Another text"
    graphs = {
        SHORT_GRAPHS: [
            graph_record(ring(44), 3, [2]),
            graph_record(ring(44), 3, [5], depth=2),
            graph_record(ring(110), 3, [], depth=200),
        ],
        LONG_GRAPHS: [graph_record(ring(250), 0, [7], depth=7), graph_record(ring(250)[1:], 1, [1])],
    }
    return {
        "mrcr": {name: parquet(records) for name, records in conversations.items()},
        "graphwalks": {name: parquet(records) for name, records in graphs.items()},
        "longbench_v2": {"data.json": json.dumps([*map(longbench_record, range(6))], indent=4).encode()},
    }


def pin_to(files, patch):
    """Make the pins hold these files' hashes, in place of the real files'."""
    for benchmark, contents in files.items():
        for name, content in contents.items():
            patch.setitem(BENCHMARKS[benchmark].pin.files, name, hashlib.sha256(content).hexdigest())


def write_files(folder, contents):
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
