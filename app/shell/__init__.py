"""One viewer's window on their Golems: keys in, picture out. Synchronous, so keys act in their order."""
