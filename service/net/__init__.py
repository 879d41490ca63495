"""Network plumbing: the address guard, ports, the PROXY protocol, SSE and failure counts."""
