"""The thin server round the model: sockets, routes and the real clock."""
