"""The Spectre: the creature that shows how a Golem is, and the channels that move it."""
