"""Each Golem's view through time, for rewinding: when one is taken, how it is stored, and reading it back."""
