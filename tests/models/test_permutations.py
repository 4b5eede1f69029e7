import numpy as np
import pytest

from simulated import study
from trecase.likelihood.crosses import Form
from trecase.models.paper.calibration import permutations
from trecase.samples.layout import layout_of


def drawn(test, **design):
    layout = layout_of(study(20, **design)[1])
    forms = permutations(layout, Form(), test, np.arange(len(layout.male)), np.random.default_rng(0))
    return layout, np.array([form.swap_strains ^ form.swap_parents for form in forms])


@pytest.mark.parametrize(("design", "expected"), [((3, 3), 0), ((4, 4), 70 // 2 - 1), ((3, 5), 56 - 1)])
def test_all_permutations_but_the_identity_and_mirror_images(design, expected):
    assert len(drawn("parent", design=design)[1]) == expected


@pytest.mark.parametrize("test", ["parent", "strain"])
def test_labels_stay_within_sex_and_kind(test):
    layout, swaps = drawn(test, inbreds=(2, 0), sexes="FM")
    for group in (layout.f1 & layout.male, layout.f1 & ~layout.male, ~layout.f1):
        assert ((layout.mother_b ^ swaps)[:, group].sum(axis=1) == layout.mother_b[group].sum()).all()
    assert swaps[:, ~layout.f1].any() == (test == "strain")
