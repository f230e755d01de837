"""Questions about a case. Each of its articles, or of its pairs, is asked about as often as another."""

from typing import NamedTuple

from hayrick.haystacks.encyclopedia.cases import Case
from hayrick.haystacks.encyclopedia.grammar import BRIDGES, QUESTIONS
from hayrick.haystacks.encyclopedia.writing import Article
from hayrick.haystacks.randomness import Rng


class Query(NamedTuple):
    text: str
    # As the article gives it, and then any other natural form.
    answers: tuple[str, ...]
    gold: tuple[Article, ...]


def ask(case: Case, hops: int, rng: Rng) -> Query:
    if hops not in (1, 2):
        raise ValueError(f"a question has 1 or 2 hops, not {hops}")
    first = hops * rng.integer(0, len(case.articles) // hops)
    last = first + hops - 1
    about = case.articles[first].title
    if hops == 2:
        about = BRIDGES[case.link].format(about)
    text = rng.choice(QUESTIONS[case.facts[last % 2]]).format(about)
    return Query(text, case.answers[last], case.articles[first : last + 1])
