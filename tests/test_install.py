"""The package works away from the checkout."""

import ast
import json
import os
import re
import subprocess
import sys
import sysconfig
import tomllib
import venv
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tests.serving import served

ROOT = Path(__file__).parents[1]
PACKAGES = ("analytics", "gnn", "graphdb", "ingest", "newsgraph")


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def files_of_packages(folder):
    files = (path for package in PACKAGES for path in (folder / package).rglob("*") if path.is_file())
    return {path.relative_to(folder) for path in files if "__pycache__" not in path.parts}


def wheel(folder):
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    [built] = folder.iterdir()
    return built


def git_url(folder):
    """A repository of the tree as it stands, whether or not that is committed."""
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    git = "git", "--git-dir", folder, "--work-tree", ROOT, "-c", "user.name=test", "-c", "user.email=test@test.example"
    run("git", "init", "--bare", folder, env=environment)
    run(*git, "add", "pyproject.toml", "README.md", "LICENSE", ".gitignore", *PACKAGES, cwd=ROOT, env=environment)
    run(*git, "commit", "--message", "The tree", cwd=ROOT, env=environment)
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_demo_and_the_explorer_work_once_installed(source, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.chdir(tmp_path)
    venv.create(home := tmp_path / "environment", symlinks=True)
    python, newsgraph = home / "bin" / "python", home / "bin" / "newsgraph"
    installed = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    # This lends the dependencies, but not the .pth file through which they come with the checkout.
    (installed / "borrowed.pth").write_text("\n".join(path for path in sys.path if path.endswith("-packages")))
    alone = "--no-deps", "--no-index", "--no-build-isolation", "--ignore-installed", "--no-cache-dir", "--no-compile"
    run(python, "-m", "pip", "install", *alone, source(tmp_path / "source"))

    # Queries, templates, scripts and shipped models are no Python modules, and are easily left behind.
    assert files_of_packages(installed) == files_of_packages(ROOT)
    origins = run(python, "-c", f"for name in {PACKAGES}: print(__import__(name).__path__[0])")
    assert origins.splitlines() == [str(installed / package) for package in PACKAGES]

    story = next(row for row in json.loads(run(newsgraph, "demo", "--json")) if row["section"] == "articles")
    assert story["verdict"] == "likely fake"
    with served([newsgraph, "serve", "--db", "newsgraph-demo"]) as fetch:
        overview = fetch("/")
        assert story["title"] in overview
        for asset in re.findall(r'(?:src|href)="(/static/[^"]+)', overview):
            assert fetch(asset)


def test_every_import_is_a_declared_dependency():
    def canonical(requirement):
        return re.sub("[_.]", "-", re.match(r"[\w.-]+", requirement)[0].lower())

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    declared = set(map(canonical, project["dependencies"] + extras["audio"] + extras["py2neo"]))
    imported = set()
    for file in (file for file in files_of_packages(ROOT) if file.suffix == ".py"):
        for node in ast.walk(ast.parse((ROOT / file).read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    providers = packages_distributions()
    foreign = imported - sys.stdlib_module_names - set(PACKAGES)
    assert {name for name in foreign if not declared & set(map(canonical, providers.get(name, [])))} == set()
