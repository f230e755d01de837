"""Fresh, adjustable tasks in the manner of those on model cards. The wording and text are Hayrick's."""

from hayrick.generators.benchmark import Benchmark
from hayrick.generators.benchmarks.graphwalks import GRAPHWALKS
from hayrick.generators.benchmarks.mrcr import MRCR

_CITATION = """\
@article{vodrahalli2024michelangelo,
  title   = {Michelangelo: Long Context Evaluations Beyond Haystacks via Latent Structure Queries},
  author  = {Vodrahalli, Kiran and Onta{\\~n}{\\'o}n, Santiago and Tripuraneni, Nilesh and others},
  journal = {arXiv preprint arXiv:2409.12640},
  year    = {2024}
}

@article{bertsch2025oolong,
  title   = {Oolong: Evaluating Long Context Reasoning and Aggregation Capabilities},
  author  = {Bertsch, Amanda and Pratapa, Adithya and Mitamura, Teruko and Neubig, Graham and
             Gormley, Matthew R.},
  journal = {arXiv preprint arXiv:2511.02817},
  year    = {2025}
}"""

BENCHMARKS = {
    "frontier": Benchmark(
        title="Frontier",
        citation=f"{GRAPHWALKS.citation}\n\n{MRCR.citation}\n\n{_CITATION}",
        caveat="The frontier tasks are modelled on OpenAI's Graphwalks, on MRCR and the latent list of "
        "Michelangelo, and on Oolong. Their wording and text are Hayrick's, so scores are not comparable "
        "with those of the originals. They give fresh rows of exact length and adjustable difficulty, but "
        "may not separate the strongest models: in a small trial, one answered all of 52 rows of 4k to 384k "
        "tokens. It checked itself against regularities that the rows have: every node has the same number "
        "of edges, every graph answer has the same size, and the rivals in ledger_rank have equal counts.",
    )
}
