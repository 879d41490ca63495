"""Network plumbing: the address guard, the HTTP client, SSE, backoff, rate limits and listening ports."""
