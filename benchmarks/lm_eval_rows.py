"""A baseline of speed.py: the CPU seconds that lm-eval's own generators take for 128k rows, kept in memory.

python benchmarks/lm_eval_rows.py TASK[,TASK...] SAMPLES TOKENIZER
"""

import sys
import time
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any
from unittest import mock

from hayrick.schemas.prompt import Prompt
from hayrick.schemas.spec import TokenizerSpec
from hayrick.schemas.tokenizer import Tokenizer
from hayrick.tokenization import load_tokenizer

# Importing these fetches sentence-splitter data, which only their essay tasks use.
with mock.patch("nltk.download"):
    from lm_eval.tasks.ruler import cwe_utils, fwe_utils, niah_utils, prepare_niah, vt_utils

LENGTH = 131_072
# This many rows of a task are timed, and scaled up.
TIMED_ROWS = 10
# Haystack, key type and value type.
NEEDLE_TASKS = {
    "niah_single_1": ("repeat", "words", "numbers"),
    "niah_multikey_2": ("needle", "words", "numbers"),
    "niah_multikey_3": ("needle", "uuids", "uuids"),
}


def generate(task: str, samples: int, loaded: Tokenizer) -> list[Any]:
    def tokenizer(text: str) -> Any:
        """The tokenizer's own library, behind the one call that lm-eval makes."""
        return SimpleNamespace(input_ids=loaded.encode_prompt(Prompt(text)))

    sizes = {"tokenizer": tokenizer, "num_samples": samples, "max_seq_length": LENGTH}
    if task == "cwe":
        return cwe_utils.sys_word_pair_random(**sizes)
    if task == "fwe":
        return fwe_utils.sys_kwext(**sizes)
    if task == "vt":
        chains = vt_utils.sys_vartrack_w_noise_random
        example = chains(tokenizer, num_samples=1, max_seq_length=500, incremental=5)[0]
        return chains(**sizes, icl_example=example)
    haystack, keys, values = NEEDLE_TASKS[task]
    return prepare_niah.generate_samples(
        prepare_niah.get_haystack(type_haystack=haystack),
        tokenizer,
        max_seq_length=LENGTH,
        num_samples=samples,
        template=niah_utils.TEMPLATE,
        type_haystack=haystack,
        type_needle_k=keys,
        type_needle_v=values,
    )


def seconds(task: str, samples: int, loaded: Tokenizer) -> float:
    """The task's CPU time: its whole search for a size, and its first rows scaled up to `samples`."""
    marks = []

    def first_rows(indices: range, **_: object) -> Iterator[int]:
        """Stands in for the progress bar over the rows, to note when they start and to cut them short."""
        marks.append(time.process_time())
        yield from indices[:TIMED_ROWS]

    for module in (cwe_utils, fwe_utils, prepare_niah, vt_utils):
        module.tqdm = first_rows
    started = time.process_time()
    made = len(generate(task, samples, loaded))
    return marks[-1] - started + (time.process_time() - marks[-1]) * samples / made


if __name__ == "__main__":
    tokenizer = load_tokenizer(TokenizerSpec(location=sys.argv[3]))
    print(sum(seconds(task, int(sys.argv[2]), tokenizer) for task in sys.argv[1].split(",")))
