import numpy as np

from roundcrawl.extract.blocks.choosing.forest import MODEL_PATH, load_model


def test_a_model_that_has_scored_blocks_is_saved_whole(tmp_path):
    model = load_model()
    model.score(np.zeros((model.features.max() + 1, 1), np.uint8))
    model.save(tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as saved, np.load(MODEL_PATH) as shipped:
        np.testing.assert_equal(dict(saved), dict(shipped))
