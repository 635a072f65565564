"""The manual's table of operators is the engine's."""

import subprocess
import sys

from conftest import ROOT


def test_the_table_is_current(foveal):
    script, listed = ROOT / "scripts/operator-table.py", foveal("inspect", "--operators").stdout
    assert "ONNX\tConv\n" in listed and "Caffe\tCrop\n" in listed
    page = subprocess.check_output([sys.executable, script], input=listed, text=True)
    assert (ROOT / "docs/operators.md").read_text() == page, "see the end of docs/networks.md"
