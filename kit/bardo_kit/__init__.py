"""Makes any trading agent a Golem that Bardo can watch and halt."""
