"""The server: doors, accounts, the pool, commands, the store and the `bardo` command."""
