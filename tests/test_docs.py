"""Runs the Python examples of the manual, in order, with one namespace per page."""

import pytest
import sklearn
from support import ROOT

from tools.check_types import examples

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if examples(page.read_text(encoding="utf-8"))]


def test_blocks_are_found_with_their_line_numbers():
    page = "```sh\nls\n```\n```python\na = 1\n```\n- item\n  ```python\n  b = 2\n  ```\n"
    assert examples(page) == ["\n" * 4 + "a = 1\n", "\n" * 8 + "b = 2\n"]


@pytest.mark.f64
@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    # An example's `sklearn.set_config` lasts until the end of its page.
    with sklearn.config_context():
        for source in examples(page.read_text(encoding="utf-8")):
            exec(compile(source, str(page), "exec"), namespace)
