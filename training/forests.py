"""Fits the forest with LightGBM, and writes it out as the tables that the extractor reads."""

from dataclasses import dataclass
from zlib import crc32

import lightgbm
import numpy as np

from roundcrawl.extract.blocks.choosing.forest import LEAVES, Forest

_TREES = 200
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


@dataclass(frozen=True)
class LabelledPage:
    domain: str
    table: np.ndarray
    labels: np.ndarray
    weights: np.ndarray  # what each block can do to the page's F1


def fold_of(domain: str, folds: int, salt: str = "") -> int:
    return crc32((salt + domain).encode()) // 7 % folds


def fit_model(pages: list[LabelledPage]) -> Forest:
    random = np.random.default_rng(0)
    samples = []
    for page in pages:
        chance = np.minimum(1, page.weights / page.weights.sum() * _BLOCKS_A_PAGE * 1.5)
        drawn = random.random(len(chance)) < chance
        samples.append((page.table.T[drawn], page.labels[drawn], np.minimum(page.weights / chance, 0.15)[drawn]))
    rows, labels, weights = map(np.concatenate, zip(*samples, strict=True))
    data = lightgbm.Dataset(rows.astype(np.float32), labels, weight=weights / weights.mean())
    booster = lightgbm.train(_PARAMETERS, data, _TREES)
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
