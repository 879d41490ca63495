"""One viewer's terminal session: a Textual app that owns the input, the workers and the way out."""

import os

# Textual reads these once, on import, for the whole process. They would type keys into every viewer's
# app, log what viewers type, and save screenshots on the server.
for _name in [name for name in os.environ if name.startswith("TEXTUAL")]:
    del os.environ[_name]
