"""The verbs of `bardo` and of `ssh HOST`: parsing and printing."""
