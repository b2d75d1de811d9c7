"""Runs mypy and Pyright on a user's script, and on the examples of the manual.

The script's slips are marked `type: ignore`, and both checkers report a mark that is not needed.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

ROOT = Path(__file__).parent.parent
BLOCK = re.compile(r"^( *)```python *\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
# These libraries' own annotations refuse correct calls, whatever the array.
LOOSELY_TYPED = re.compile(r"^(import|from) (array_api_extra|dask|sklearn|wgpu)\b", re.MULTILINE)
PYRIGHT = {"extraPaths": [str(ROOT)], "reportUnnecessaryTypeIgnoreComment": "error"}
MYPY = ["--warn-unused-ignores", "--follow-imports=silent", "--ignore-missing-imports"]


def examples(text: str) -> list[str]:
    """Each block, after enough empty lines that a traceback points into the page."""
    return [
        "\n" * text.count("\n", 0, block.start(2)) + textwrap.dedent(block[2])
        for block in BLOCK.finditer(text)
    ]


def main() -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copy(ROOT / "tests/data/typed_script.py", folder)
        for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
            blocks = examples(page.read_text(encoding="utf-8"))
            source = "".join([block.lstrip("\n") for block in blocks])
            if source and not LOOSELY_TYPED.search(source):
                (folder / f"page_{page.stem.replace('-', '_')}.py").write_text(source, "utf-8")
        (folder / "pyrightconfig.json").write_text(json.dumps(PYRIGHT))
        cache = f"--cache-dir={ROOT / '.mypy_cache/users'}"
        commands = [
            ["mypy", "--config-file=", cache, "--disable-error-code=no-redef", *MYPY, name],
            ["pyright", "--pythonpath", sys.executable, "--project", name],
        ]
        return max(
            subprocess.run([sys.executable, "-m", *command], cwd=ROOT).returncode
            for command in commands
        )


if __name__ == "__main__":
    sys.exit(main())
