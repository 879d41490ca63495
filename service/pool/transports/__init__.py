"""The five ways to a Golem. Each gives a `Stream` (see `opening.py`) and carries the requests of `RestClient`."""
