"""Puts batches into the store as a server's flusher does."""


async def write_and_prune(recorder, batches, now):
    await recorder.write(batches, now)
    await recorder.prune()
