"""Ends a methods paragraph with the software used and the works it cites."""

from collections.abc import Sequence

from weighin.analysis.document import Block, Bullets, Text, versions

REFERENCES = {
    "Benjamini and Hochberg 1995": "Benjamini, Y. and Hochberg, Y. (1995). Controlling the false "
    "discovery rate. Journal of the Royal Statistical Society B 57, 289–300.",
    "Bolck et al. 2004": "Bolck, A., Croon, M. and Hagenaars, J. (2004). Estimating latent "
    "structure models with categorical variables. Political Analysis 12, 3–27.",
    "Brunner et al. 1997": "Brunner, E., Dette, H. and Munk, A. (1997). Box-type approximations in "
    "nonparametric factorial designs. Journal of the American Statistical Association 92, 1494–1502.",
    "Chen et al. 2018": "Chen, J., Song, L., Wainwright, M. J. and Jordan, M. I. (2018). Learning to "
    "explain: an information-theoretic perspective on model interpretation. ICML 35.",
    "Hennig 2007": "Hennig, C. (2007). Cluster-wise assessment of cluster stability. "
    "Computational Statistics & Data Analysis 52, 258–271.",
    "Holm 1979": "Holm, S. (1979). A simple sequentially rejective multiple test procedure. "
    "Scandinavian Journal of Statistics 6, 65–70.",
    "Minka 2001": "Minka, T. P. (2001). Expectation propagation for approximate Bayesian "
    "inference. Uncertainty in Artificial Intelligence 17, 362–369.",
    "Papenmeier et al. 2019": "Papenmeier, A., Englebienne, G. and Seifert, C. (2019). How model "
    "accuracy and explanation fidelity influence user trust. arXiv:1907.12652.",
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
