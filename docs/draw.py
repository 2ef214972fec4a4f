"""Regenerate the plots of the README and the tutorial from their code: python docs/draw.py"""

import contextlib
import re
from pathlib import Path

DOCS_DIRECTORY = Path(__file__).parent.resolve()
PAGES = (DOCS_DIRECTORY.parent / "README.md", DOCS_DIRECTORY / "tutorial.md")
CODE_BLOCK = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)

with contextlib.chdir(DOCS_DIRECTORY / "pictures"):
    for page in PAGES:
        exec("".join(CODE_BLOCK.findall(page.read_text())), {})
    Path("model.fcr").unlink()  # written by the tutorial
