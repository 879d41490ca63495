"""The web door: the same app in a browser, and the ways to sign in there."""
