from functools import partial

import numpy as np
import pytest
from roads.matching.sketches import Sketch


@pytest.fixture
def sketch(tmp_path):
    return partial(Sketch, tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(7)
