"""The ways in: SSH, the web and this machine's terminal."""
