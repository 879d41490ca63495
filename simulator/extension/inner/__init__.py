"""MIND, WORLD and FATE: what the Golem knows and dreams, whom it lives among, and how it ends."""
