"""The examples in the docstrings of the shaping and ordering chapters."""

import doctest

import pytest

import xgpu as xp
from xgpu import ext
from xgpu._api.ordering import names as ordering
from xgpu._api.shaping import names as shaping

# These three are NumPy's own objects, which involve no array.
NAMES = sorted({*shaping.__all__, *ordering.__all__} - {"index_exp", "ndindex", "s_"})
DOCSTRINGS = {name: getattr(xp, name).__doc__ for name in NAMES}
DOCSTRINGS["sliding_window_view"] = xp.lib.stride_tricks.sliding_window_view.__doc__


@pytest.mark.parametrize("name", [name for name, text in DOCSTRINGS.items() if ">>>" in text])
def test_the_example_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest(DOCSTRINGS[name], {"xp": xp}, name, None, 0)
    # The tables run these functions on the adapter. Here that would only compile more kernels.
    with ext.Device("cpu"):
        failed, attempted = doctest.DocTestRunner(verbose=False).run(example)
    assert attempted and not failed
