"""Open a user's file and decode it. Every reader of outside files starts here."""

import codecs
import gzip
import io
import logging
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from hayrick.schemas.errors import InputError

log = logging.getLogger(__name__)

MEBI = 1 << 20
# Characters in a line, a record or a file that is read whole. A prompt of 16M tokens has about 70M.
MAX_TEXT = 128 * MEBI
CHUNK_BYTES = MEBI
_SLOW_SAMPLE_BYTES = 1 << 14

_GZIP = b"\x1f\x8b"
_UNREADABLE = {
    b"PK\x03\x04": "a ZIP archive or an Office document. Unpack it, or save it as text or CSV",
    b"\xd0\xcf\x11\xe0": "an Office document. Save it as text or CSV",
    b"%PDF-": "a PDF. Save it as text",
    b"{\\rtf": "rich text (RTF). Save it as plain text",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip",
    b"\xfd7zXZ\0": "compressed with xz. Unpack it, or use gzip",
    b"BZh91AY&SY": "compressed with bzip2. Unpack it, or use gzip",
    b"version https://git-lfs": "a Git LFS pointer. Run `git lfs pull`, or download the file itself",
}

_ASCII = bytes(range(1, 128))


class Ordinal(int):
    """A record's position in a file that gives it no line of its own: Parquet, or a one-line JSON array."""


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    """Open a file, unpacked if it is gzip. A failure to read becomes an InputError."""
    try:
        with path.open("rb") as file:
            if file.peek(len(_GZIP)).startswith(_GZIP):
                with gzip.GzipFile(fileobj=file) as unpacked:
                    yield unpacked
            else:
                yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is a damaged gzip file ({error}). Copy or download it again.") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read ({error.strerror or error}). Check the file.") from None


def decode_chunks(path: Path, file: io.BufferedIOBase) -> Iterator[str]:
    """Yield an open file's text in pieces, without a byte-order mark and with every line end as a newline."""
    chunk = file.read(CHUNK_BYTES)
    for magic, kind in _UNREADABLE.items():
        if chunk.startswith(magic):
            raise InputError(f"{path} is {kind}.")
    encoding, line, is_last = None, 1, False
    decoder = codecs.getincrementaldecoder("ascii")()
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    while not is_last:
        is_last, byte_order_mark = not chunk, ""
        # Leading ASCII, of which a large file may have a great deal, says nothing of the encoding.
        if encoding is None and (not chunk.isascii() or b"\0" in chunk):
            start = max(len(chunk) - len(chunk.lstrip(_ASCII)) - 256, 0) // 4 * 4
            chunk += file.read(CHUNK_BYTES)
            encoding, byte_order_mark = _encoding(path, chunk[start:]), "\ufeff"
            decoder = codecs.getincrementaldecoder(encoding)()
        try:
            text = newlines.decode(decoder.decode(chunk, is_last).lstrip(byte_order_mark), is_last)
        except UnicodeDecodeError as error:
            line += error.object[: error.start].decode(error.encoding, "replace").count("\n")
            raise InputError(
                f"{path}, line {line}: the bytes {error.object[error.start : error.end].hex(' ')} are not "
                f"valid {encoding}. The file is cut short or mixes encodings. Save it as UTF-8."
            ) from None
        if "\0" in text:
            line += text.count("\n", 0, text.index("\0"))
            raise InputError(f"{path}, line {line}: a NUL byte, which no text has. Save it as UTF-8 text.")
        line += text.count("\n")
        yield text
        chunk = file.read(CHUNK_BYTES)


def _encoding(path: Path, sample: bytes) -> str:
    """Name the encoding of a file from a sample that goes beyond ASCII.

    lm-eval's dependencies hold chardet at version 6. That version is slow, takes UTF-8 with few accents for
    a code page, and takes Windows text for Mac text, so it gets a short sample and neither choice.
    """
    with suppress(UnicodeDecodeError):
        if not codecs.utf_8_decode(sample)[0].isascii():
            return "UTF-8"
    import chardet

    options: dict[str, Any] = {}
    if chardet.__version__.startswith("6."):
        sample = sample[:_SLOW_SAMPLE_BYTES]
    else:
        eras = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_MAC
        options = {"encoding_era": eras, "prefer_superset": True}
    encoding = chardet.detect(sample, **options)["encoding"] or "Windows-1252"
    if not encoding.upper().startswith(("UTF", "ASCII")):
        word = next(
            (word for word in sample.decode(encoding, "replace").split(" ") if not word.isascii()), ""
        )
        log.warning("%s is not UTF-8; reading it as %s. Check that %r is right.", path, encoding, word[:40])
    return encoding


def read_text(path: Path, *, limit: int = MAX_TEXT) -> str:
    """Read a whole text file of at most `limit` characters."""
    pieces, size = [], 0
    with open_bytes(path) as file:
        for piece in decode_chunks(path, file):
            size += len(piece)
            if size > limit:
                raise past_limit(str(path), limit)
            pieces.append(piece)
    return "".join(pieces)


def past_limit(what: str, limit: int) -> InputError:
    return InputError(f"{what} is past the limit of {limit:,} characters. Shorten or split it.")
