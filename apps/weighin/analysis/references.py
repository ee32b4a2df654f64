"""Ends a methods paragraph with the software used and the works it cites."""

from collections.abc import Sequence

from weighin.analysis.document import Block, Bullets, Text, versions

REFERENCES = {
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false "
    "discovery rate. Journal of the Royal Statistical Society B 57, 289–300.",
    "Bolck et al. 2004": "Bolck, A., Croon, M. and Hagenaars, J. (2004). Estimating latent "
    "structure models with categorical variables. Political Analysis 12, 3–27.",
    "Hennig 2007": "Hennig, C. (2007). Cluster-wise assessment of cluster stability. "
    "Computational Statistics & Data Analysis 52, 258–271.",
    "Minka 2001": "Minka, T. P. (2001). Expectation propagation for approximate Bayesian "
    "inference. Uncertainty in Artificial Intelligence 17, 362–369.",
    "the job-matching paper": "The job-matching paper: Towards Multi-Stakeholder Evaluation of ML "
    "Models: A Crowdsourcing Study on Metric Preferences in Job-matching System.",
}


def methods_blocks(sentences: Sequence[str], seed: int | None) -> list[Block]:
    software = ", ".join(f"{name} {number}" for name, number in versions().items())
    seeded = [] if seed is None else [f"The random seed was {seed}."]
    paragraph = " ".join(
        [*sentences, *seeded, f"Software: {software.replace('weighin', 'Weigh-in')}."]
    )
    cited = [text for key, text in REFERENCES.items() if key in paragraph]
    return [Text(paragraph), Bullets(cited, "small")]
