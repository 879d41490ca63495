"""The eight layers between a request and its provider. None does I/O or reads a clock."""
