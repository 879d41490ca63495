"""One link per Golem, shared by everyone who may see it."""
