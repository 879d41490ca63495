"""Draws the pictures of the manual anew.

python -m scripts.gallery [SET...]
"""

import asyncio
import importlib
import pkgutil
import sys
from pathlib import Path

from service.base.logs import configure_logging

HERE = Path(__file__).parent
PICTURES = HERE.parents[1] / "docs" / "pictures"
SETS = [module.name for module in pkgutil.iter_modules([str(HERE)]) if module.name != "__main__"]

if unknown := set(sys.argv[1:]) - set(SETS):
    sys.exit(f"There is no set of pictures called {unknown.pop()}. Choose from {', '.join(SETS)}.")
configure_logging("error")
PICTURES.mkdir(exist_ok=True)
for name in sys.argv[1:] or SETS:
    asyncio.run(importlib.import_module(f"{__package__}.{name}").shoot(PICTURES))
    print(name, flush=True)
