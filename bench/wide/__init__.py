"""One benchmark of every verb, screen and door, the kit and the bridge, at two sizes."""
