import os
import re
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

from tests.real_tokenizers import LLAMA3

if "PYTEST_XDIST_WORKER" in os.environ:
    # Each test process has a core, and torch's threads would fight over the others'.
    os.environ.setdefault("OMP_NUM_THREADS", "1")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")

DATA = Path(os.environ.get("HAYRICK_TEST_DATA") or Path(__file__).parents[2] / "shared" / "data")


def pytest_ignore_collect(collection_path, config):
    """The quick tier does not import a module that is slow throughout, which may need torch."""
    if config.option.markexpr == "not slow" and collection_path.suffix == ".py":
        return bool(re.search(rb"\npytestmark = \[?pytest.mark.slow", collection_path.read_bytes())) or None
    return None


@pytest.fixture(scope="session", autouse=True)
def private_caches(tmp_path_factory):
    """Keep the user's caches out of the tests, and give tiktoken its files where they are at hand."""
    root = tmp_path_factory.mktemp("caches")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HAYRICK_CACHE", str(root / "hayrick"))
        patch.setenv("HF_DATASETS_CACHE", str(root / "datasets"))
        if (DATA / "tiktoken_cache").is_dir():
            shutil.copytree(DATA / "tiktoken_cache", root / "tiktoken", copy_function=shutil.copyfile)
            (root / "tiktoken").chmod(0o755)
            patch.setenv("TIKTOKEN_CACHE_DIR", str(root / "tiktoken"))
        else:
            # MRCR's bins go by a tiktoken encoding, and the tests' conversations fall alike under this one.
            patch.setattr("hayrick.generators.benchmarks.mrcr.MrcrTask.bin_tokenizer", LLAMA3)
        yield


@pytest.fixture(scope="session")
def data():
    """The folder of real test data. Tests that use it skip without it, except in CI."""
    if not DATA.is_dir():
        reason = "no real test data: set HAYRICK_TEST_DATA to its folder"
        if os.environ.get("CI") == "true":
            pytest.fail(reason)
        pytest.skip(reason)
    return DATA
