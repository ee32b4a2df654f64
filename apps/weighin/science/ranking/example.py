"""Made-up hiring records, and classifiers trained on them, for the demo."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from weighin.science.arrays import Floats

TRAINING_CASES, HELD_OUT_CASES = 4000, 6000


def example_cases(seed: int = 0) -> dict[str, Floats]:
    """The columns of a table for `weighin rank`. No model was trained on its cases."""
    generator, size = np.random.default_rng(seed), TRAINING_CASES + HELD_OUT_CASES
    protected = generator.random(size) < 0.4
    skill, interview, luck = generator.normal(size=(3, size))
    # Referrals help, and the protected group gets fewer, so the best predictor is not the fairest.
    referred = generator.random(size) < np.where(protected, 0.2, 0.55)
    hired = skill + 0.7 * interview + 0.9 * referred + 0.45 * luck > 0.4
    features = np.column_stack([skill, interview, referred, protected])
    training, held_out = slice(TRAINING_CASES), slice(TRAINING_CASES, None)
    forest = RandomForestClassifier(40, min_samples_leaf=10, random_state=seed)
    columns = {"truth": hired, "protected": protected, "qualified": skill > 0}
    columns = {name: column[held_out] for name, column in columns.items()}
    for name, model, seen in (
        ("Logistic regression", LogisticRegression(), features[:, :3]),
        ("Logistic without referrals", LogisticRegression(), features[:, :2]),
        ("Random forest", forest, features),
    ):
        columns[name] = model.fit(seen[training], hired[training]).predict_proba(seen[held_out])[
            :, 1
        ]
    tree = DecisionTreeClassifier(max_depth=2, random_state=seed)
    columns["Small tree"] = tree.fit(features[training], hired[training]).predict(
        features[held_out]
    )
    return {name: np.asarray(column, dtype=float) for name, column in columns.items()}
