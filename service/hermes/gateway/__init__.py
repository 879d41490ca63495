"""The inference gateway: every call to a language model goes through it."""
