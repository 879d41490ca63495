"""Installs Bardo into a clean environment, and runs `bardo demo` from another directory over real ssh.

python -m scripts.check_install          a wheel built from this checkout
python -m scripts.check_install --git    also a git+file:// URL of its last commit
"""

import argparse
import json
import os
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urljoin
from urllib.request import ProxyHandler, build_opener

CHECKOUT = Path(__file__).resolve().parents[1]
PATIENCE_SECONDS = 60
CTRL_Q = b"\x11"


def build_wheel(folder: Path) -> str:
    subprocess.run([sys.executable, "-m", "build", "-q", "--wheel", "--outdir", folder, CHECKOUT], check=True)
    return str(next(folder.glob("*.whl")))


def install(source: str, folder: Path) -> Path:
    """Install Bardo without the lock, as a user would get it."""
    venv.create(folder, with_pip=True)
    subprocess.run([folder / "bin/pip", "install", "-q", "--disable-pip-version-check", source], check=True)
    return folder / "bin/bardo"


def check_demo(bardo: Path, folder: Path) -> str:
    folder.mkdir()
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "BARDO"))
    }
    command = [str(bardo), "demo", "--json", "--home", str(folder / "home")]
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as demo:
        assert demo.stdout
        try:
            said = demo.stdout.readline()
            if "ssh" not in (ready := json.loads(said or "{}")):
                sys.exit(f"The demo did not start. {said}")
            report = check_status(ready["ssh"])
            check_app(ready["ssh"])
            check_page(ready["web"])
        finally:
            demo.terminate()
    if demo.returncode:
        sys.exit(f"The demo ended with exit code {demo.returncode}.")
    return report


def check_status(ssh: list[str]) -> str:
    answer = subprocess.check_output(
        [*ssh, "status", "--json"], stdin=subprocess.DEVNULL, timeout=PATIENCE_SECONDS
    )
    status = json.loads(answer)
    if not 0 < status["reporting"] == status["total"]:
        sys.exit(f"Not every Golem reports: {status}")
    return f"{status['reporting']} of {status['total']} Golems report, the app opens and the page is served"


def check_app(ssh: list[str]) -> None:
    with subprocess.Popen(
        [ssh[0], "-tt", "-q", *ssh[1:]],
        env={**os.environ, "TERM": "xterm-256color"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as app:
        assert app.stdout
        drawn = app.stdout.read(2000)
        app.communicate(CTRL_Q, timeout=PATIENCE_SECONDS)
    if app.returncode or len(drawn) < 2000:
        sys.exit(f"The app did not draw and quit: exit code {app.returncode}.")


def check_page(link: str) -> None:
    """Check that the templates, scripts and fonts are in the package."""
    names = [path.name for path in (CHECKOUT / "service/doors/web/static").iterdir()]
    opener = build_opener(ProxyHandler({}))
    for path in ("./", "link", *(f"static/{name}" for name in names)):
        opener.open(urljoin(link, path), timeout=PATIENCE_SECONDS).close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--git", action="store_true", help="check a git+file:// URL too")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        sources = {"wheel": build_wheel(Path(scratch))}
        if options.git:
            sources["git"] = f"git+{CHECKOUT.as_uri()}"
        for name, source in sources.items():
            bardo = install(source, Path(scratch, f"{name}-venv"))
            print(f"{name}: {check_demo(bardo, Path(scratch, f'{name}-elsewhere'))}", flush=True)


if __name__ == "__main__":
    main()
