"""A baseline of speed.py: a dataset's tokens, and the CPU seconds that the engine takes to encode them.

python benchmarks/encode_once.py DATASET
"""

import json
import sys
import time

from hayrick.store.opening import open_dataset
from hayrick.tokenization import recorded_tokenizer


def main(location: str) -> None:
    dataset = open_dataset(location)
    tokenizer = recorded_tokenizer(dataset.manifest.tokenizer)
    if not tokenizer.engine:
        sys.exit("The benchmark needs the engine. Install gigatoken, and unset HAYRICK_ENGINE.")
    tokens, seconds = 0, 0.0
    for config in dataset.manifest.configs:
        for row in dataset.rows(config):
            prompt = row.prompt
            started = time.process_time()
            tokens += tokenizer.count(prompt)
            seconds += time.process_time() - started
    print(json.dumps([tokens, seconds]))


if __name__ == "__main__":
    main(sys.argv[1])
