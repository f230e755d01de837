"""Characters that libraries which know different versions of Unicode may split or normalize differently."""

import sys
import unicodedata

import numpy as np

# By code point, filled in as characters are met.
_is_known_common = np.zeros(sys.maxunicode + 1, bool)


def rare_among(text: str) -> list[str]:
    """The distinct rare characters of the text."""
    codes = np.frombuffer(text.encode("utf-32-le"), "<u4")
    doubtful = list(set(codes[~_is_known_common.take(codes)].tolist()))
    _is_known_common[doubtful] = [not is_rare(chr(code)) for code in doubtful]
    return [chr(code) for code in doubtful if not _is_known_common[code]]


def is_rare(character: str) -> bool:
    kind = unicodedata.category(character)
    if kind[0] in "PS":
        # To a split pattern, punctuation and symbols are the same as unassigned characters.
        return unicodedata.ucd_3_2_0.category(character)[0] not in "PSC"
    # The engine is told of ASCII's digits alone, where a tokenizer isolates digits.
    return kind[0] == "N" or kind == "Cn" or kind != unicodedata.ucd_3_2_0.category(character)
