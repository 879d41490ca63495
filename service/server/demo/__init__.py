"""`bardo demo`: a whole service of its own, with simulated Golems, and `ssh` into it."""
