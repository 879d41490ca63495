"""Watches every Golem with nobody logged in, and gets word to whoever should know.

`conditions` finds what is wrong and `writer` puts a page in the `outbox`. `delivery` decides when to try
it, and `senders` sends it. `pagers` only words it for paging services.
On call is `acknowledging`, `escalation` and `maintenance`.
"""
