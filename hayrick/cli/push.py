"""`hayrick push`"""

import argparse
import sys
from pathlib import Path

from hayrick.cli.options import add_recorded_tokenizer_options


def configure(parser: argparse.ArgumentParser) -> None:
    # `build` imports this module for its options, and needs no Hub client unless it pushes.
    from hayrick.hub import DEFAULT_SAMPLE

    parser.add_argument("folder", type=Path, metavar="DIR", help="a dataset folder")
    parser.add_argument(
        "repo", nargs="?", metavar="REPO", help="owner/name (default: YOU/hayrick-TOKENIZER-SETTINGS)"
    )
    add_push_options(parser)
    parser.add_argument(
        "--sample",
        type=int,
        metavar="N",
        help=f"rows of each config to prove first (default: all if quick, else {DEFAULT_SAMPLE})",
    )
    add_recorded_tokenizer_options(parser)
    parser.add_argument(
        "--workers", type=int, metavar="N", help="processes that verify (default: every core)"
    )


def add_push_options(parser: argparse.ArgumentParser) -> None:
    """Each defaults to None, so that a config file can fill in those not given."""
    parser.add_argument("--private", action="store_true", default=None, help="create the repo as private")
    parser.add_argument(
        "--public",
        action="store_true",
        default=None,
        help="publish even a set that was pushed privately, or is related to a private repo",
    )
    parser.add_argument("--tag", help="give the published commit this tag")
    parser.add_argument(
        "--overwrite",
        action="store_true",
        default=None,
        help="replace all that the repo holds, instead of adding to it",
    )
    parser.add_argument(
        "--allow-restricted",
        action="store_true",
        default=None,
        help="publish text that may not be redistributed, or whose licence is unknown",
    )


def configure_hub_client() -> None:
    """Settings for the whole process, which only the command may choose. Call it before a push."""
    from huggingface_hub import get_session, set_client_factory
    from huggingface_hub.utils import disable_progress_bars

    from hayrick.system.hub_calls import TRANSFER

    # The client has no time limit of its own, and its calls that write take none.
    client, hooks = type(get_session()), get_session().event_hooks
    set_client_factory(lambda: client(event_hooks=hooks, follow_redirects=True, timeout=TRANSFER.timeout))
    # It draws its bars into log files too.
    if not sys.stderr.isatty():
        disable_progress_bars()


def run(args: argparse.Namespace) -> int:
    from hayrick.hub import push

    configure_hub_client()
    result = push(
        args.folder,
        args.repo,
        private=bool(args.private),
        public=bool(args.public),
        tag=args.tag,
        overwrite=bool(args.overwrite),
        allow_restricted=bool(args.allow_restricted),
        tokenizer=args.tokenizer,
        workers=args.workers,
        sample=args.sample,
        trust_remote_code=args.trust_remote_code,
    )
    print(result)
    return 0
