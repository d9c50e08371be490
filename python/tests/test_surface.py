"""The package against the command, its stubs and its manual."""

import doctest
import inspect
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import zstore
from zstore._catalogue import REQUESTS

ROOT = Path(__file__).parents[2]


def command(*arguments: str) -> str:
    return subprocess.check_output(
        [Path(sys.executable).with_name("zstore"), *arguments], text=True
    )


def commands(*path: str) -> list[str]:
    listed = command(*path, "--help").partition("\nOptions:")[0]
    names = set(re.findall(r"^  ([a-z]\S*)", listed, re.MULTILINE)) - {"help", "completions"}
    return [own for name in names for own in commands(*path, name)] or [" ".join(path)]


def test_every_command_is_a_method() -> None:
    methods = sorted(request.command for request in REQUESTS)
    assert methods == sorted(commands()), "add a line to python/src/requests.rs"


def test_the_stub_has_every_request_and_option() -> None:
    stubs = runpy.run_path(str(ROOT / "python/stubs.py"))
    assert stubs["STUB"].read_text("utf-8") == stubs["stub"](), "run python/test --stubs"


def test_the_native_stub_is_true(tmp_path: Path) -> None:
    check = [sys.executable, "-m", "mypy.stubtest", "zstore._native"]
    subprocess.run(
        [*check, "--mypy-config-file", ROOT / "pyproject.toml"], check=True, cwd=tmp_path
    )


def test_help_has_the_keywords() -> None:
    assert list(inspect.signature(zstore.Table.diff).parameters)[1:3] == ["from_", "to"]
    assert "on_duplicate: Where no sequence decides" in str(zstore.Store.load.__doc__)


def test_the_command_reads_what_python_wrote(store: zstore.Store) -> None:
    assert command("--store", store.path, "as-of", "t", "2024-05-03") == "id,tier\n1,pro\n2,\n"
    with pytest.raises(subprocess.CalledProcessError, match="status 1"):
        command("--store", store.path, "query", "missing")


def test_the_manual(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    blocks = re.findall("```pycon\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    page = doctest.DocTestParser().get_doctest("\n".join(blocks), {}, "python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(page)
    assert attempted and not failed


@pytest.mark.parametrize("page", ["README.md", "README.zh.md"])
def test_the_readme_needs_no_other_library(page: str, tmp_path: Path) -> None:
    (example,) = re.findall("```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.S)
    hide = "import sys; sys.modules.update(duckdb=None, pandas=None, polars=None, pyarrow=None)\n"
    subprocess.run([sys.executable, "-c", hide + example], check=True, cwd=tmp_path)
