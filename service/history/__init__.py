"""Our own record of each Golem: its last state, its logs, its figures over time, and its remains."""
