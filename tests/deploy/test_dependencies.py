"""What Bardo imports, and what it tells people to install, agrees with pyproject.toml."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import grimp
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PACKAGES = ("app", "bardo_kit", "golem", "migrations", "service", "simulator")


def test_every_library_that_the_source_imports_is_declared_for_users():
    extras = [
        one for name, group in PROJECT["optional-dependencies"].items() if name != "dev" for one in group
    ]
    declared = {canonicalize_name(Requirement(one).name) for one in (*PROJECT["dependencies"], *extras)}
    graph = grimp.build_graph(*PACKAGES, include_external_packages=True, cache_dir=None)
    imported = {name.partition(".")[0] for name in graph.modules} - {*PACKAGES, *sys.stdlib_module_names}
    providers = packages_distributions()

    assert "aiohttp" in imported
    assert {
        name for name in imported if declared.isdisjoint(map(canonicalize_name, providers.get(name, [name])))
    } == set()


def test_nothing_says_to_install_bardo_by_name_which_is_a_strangers_package():
    files = [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("service/**/*.py")]

    assert [path for path in files if re.search(r"pip install ['\"]?bardo\b", path.read_text())] == []
