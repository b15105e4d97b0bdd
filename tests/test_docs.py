"""The Python in the docs runs as it is written."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.world import TOKEN

ROOT = Path(__file__).parent.parent
BLOCKS = [
    pytest.param(code, id=f"{page.name}-{number}")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for number, code in enumerate(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S), 1)
]
HEAVY = {"dagster", "fastapi", "fastembed", "mcp", "neo4j", "numpy", "onnxruntime", "pydantic", "qdrant_client"}


@pytest.mark.parametrize("code", BLOCKS)
def test_an_example_runs_against_a_real_server(code, embedded, monkeypatch):
    monkeypatch.setenv("AUTOMEM_API_URL", embedded.url)
    monkeypatch.setenv("AUTOMEM_API_TOKEN", TOKEN)
    exec(code, {"__name__": "__main__"})


def test_importing_the_client_loads_nothing_heavy():
    code = "import sys, automem_api.client; print(*sys.modules)"
    assert not HEAVY & set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
