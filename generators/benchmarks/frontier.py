"""Tasks modelled on those that the strongest models still fail. The wording and text are Hayrick's."""

from hayrick.generators.benchmark import Benchmark

_CITATION = """\
@misc{openai2025graphwalks,
  title        = {Graphwalks},
  author       = {{OpenAI}},
  howpublished = {https://huggingface.co/datasets/openai/graphwalks},
  year         = {2025}
}

@misc{openai2025mrcr,
  title        = {{MRCR}},
  author       = {{OpenAI}},
  howpublished = {https://huggingface.co/datasets/openai/mrcr},
  year         = {2025}
}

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
        citation=_CITATION,
        caveat="The frontier tasks are modelled on OpenAI's Graphwalks, on MRCR and the latent list of "
        "Michelangelo, and on Oolong. Their wording and text are Hayrick's, so scores are not comparable "
        "with those of the originals.",
    )
}
