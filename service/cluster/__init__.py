"""Several workers, on one host or many: who keeps which Golem, and how they share a port."""
