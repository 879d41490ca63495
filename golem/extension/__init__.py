"""Optional routes, actions and events for what no Golem document defines. See docs/reference/protocol.md."""
