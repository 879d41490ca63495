"""The five ways to a Golem. Each gives a `Stream` and carries the requests of `RestClient`."""
