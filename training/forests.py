"""Fits the two forests with LightGBM, and writes them out as the tables that the extractor reads."""

from dataclasses import dataclass
from zlib import crc32

import lightgbm
import numpy as np

from roundcrawl.extract.blocks.choosing.features import Features
from roundcrawl.extract.blocks.choosing.forest import LEAVES, Forest, Model

_FIRST_TREES, _SECOND_TREES = 200, 140
_INNER_FOLDS = 3
_BLOCKS_A_PAGE = 100
_PARAMETERS = {
    "objective": "cross_entropy",
    "num_leaves": LEAVES,
    "learning_rate": 0.09,
    "min_data_in_leaf": 150,
    "feature_fraction": 0.25,
    "lambda_l2": 100,
    "max_bin": 63,
    "use_missing": False,
    "force_col_wise": True,
    "deterministic": True,
    "num_threads": 1,
    "seed": 0,
    "verbose": -1,
}
_SECOND_PARAMETERS = {"learning_rate": 0.06, "min_data_in_leaf": 80, "feature_fraction": 0.3}


@dataclass(frozen=True)
class LabelledPage:
    domain: str
    features: Features
    table: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # what each block can do to the page's F1


def fold_of(domain: str, folds: int, salt: str = "") -> int:
    return crc32((salt + domain).encode()) // 7 % folds


def fit_model(pages: list[LabelledPage]) -> Model:
    """The second forest learns from scores for domains that the first has not seen, as it will meet them."""
    tables = {}
    for fold in range(_INNER_FOLDS):
        seen = [page for page in pages if fold_of(page.domain, _INNER_FOLDS, "inner") != fold]
        forest = fit_forest(seen, [page.table for page in seen], _FIRST_TREES)
        for number, page in enumerate(pages):
            if fold_of(page.domain, _INNER_FOLDS, "inner") == fold:
                tables[number] = np.vstack([page.table, page.features.of_scores(forest.score(page.table))])
    first = fit_forest(pages, [page.table for page in pages], _FIRST_TREES)
    return Model(first, fit_forest(pages, [tables[n] for n in range(len(pages))], _SECOND_TREES, **_SECOND_PARAMETERS))


def fit_forest(pages: list[LabelledPage], tables: list[np.ndarray], trees: int, **parameters: object) -> Forest:
    random = np.random.default_rng(0)
    samples = []
    for page, table in zip(pages, tables, strict=True):
        chance = np.minimum(1, page.weights / page.weights.sum() * _BLOCKS_A_PAGE * 1.5)
        drawn = random.random(len(chance)) < chance
        samples.append((table.T[drawn], page.labels[drawn], np.minimum(page.weights / chance, 0.15)[drawn]))
    rows, labels, weights = map(np.concatenate, zip(*samples, strict=True))
    data = lightgbm.Dataset(rows.astype(np.float32), labels, weight=weights / weights.mean())
    booster = lightgbm.train(_PARAMETERS | parameters, data, trees)
    forest = _as_tables(booster.dump_model()["tree_info"])
    np.testing.assert_allclose(forest.score(rows[:500].T), booster.predict(rows[:500], num_threads=1), atol=1e-4)
    return forest


def _as_tables(trees: list[dict]) -> Forest:
    shape = (LEAVES - 1, len(trees))
    tests = (np.zeros(shape, np.uint16), np.zeros(shape, np.uint8), np.zeros(shape, np.uint16))
    forest = Forest(*tests, np.zeros((len(trees), LEAVES), np.float32))

    def write(node: dict, tree: int, first_leaf: int) -> int:
        """Returns the number of the leaf after this node's last."""
        if "leaf_value" in node:
            forest.leaves[tree, first_leaf] = node["leaf_value"]
            return first_leaf + 1
        middle = write(node["left_child"], tree, first_leaf)
        test = node["split_index"], tree
        forest.features[test], forest.thresholds[test] = node["split_feature"], int(node["threshold"])
        forest.ruled_out[test] = (1 << middle) - (1 << first_leaf)
        return write(node["right_child"], tree, middle)

    for number, tree in enumerate(trees):
        write(tree["tree_structure"], number, 0)
    return forest
