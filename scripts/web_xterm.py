"""Copy xterm.js and its add-ons, unchanged and with their licences, from npm into the web door. Needs npm."""

import subprocess
import tarfile
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Final

from service.doors.web.assets import STATIC

# xterm.js 6 has no canvas renderer, which a machine without a graphics card needs.
VERSIONS: Final = {
    "xterm": "5.5.0",
    "addon-canvas": "0.7.0",
    "addon-fit": "0.10.0",
    "addon-unicode11": "0.8.0",
    "addon-webgl": "0.18.0",
}


def main() -> None:
    licences = []
    for name, version in VERSIONS.items():
        package = f"@xterm/{name}@{version}"
        with TemporaryDirectory() as scratch:
            subprocess.run(
                ["npm", "pack", "--silent", package], cwd=scratch, check=True, stdout=subprocess.DEVNULL
            )
            with tarfile.open(next(Path(scratch).iterdir())) as archive:
                files = {one.name: body.read() for one in archive if (body := archive.extractfile(one))}
        for path in files.keys() & {f"package/lib/{name}.js", f"package/css/{name}.css"}:
            (STATIC / PurePosixPath(path).name).write_bytes(files[path])
        licences.append(f"{package}\n\n{files['package/LICENSE'].decode()}")
    (STATIC / "xterm-licences.txt").write_text("\n\n".join(licences), encoding="utf-8")


if __name__ == "__main__":
    main()
