"""The app in this machine's own terminal, with no server."""
