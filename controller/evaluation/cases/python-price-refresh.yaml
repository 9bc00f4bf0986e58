title: 'feat(prices): log the outcome of each refresh'
changed:
  prices/refresh.py: |2
    +import logging
    +
    +log = logging.getLogger(__name__)
    +
    +
     async def refresh(feed, store):
         prices = await feed.latest()
    -    await store.replace(prices)
    +    try:
    +        await store.replace(prices)
    +    except OSError:
    +        log.exception("could not store %d prices", len(prices))
    +        raise
    +    log.info("stored %d prices from %s", len(prices))
defects:
  - at: [log.info]
    why: The format has two fields and one argument, so the line is never logged.
look_alikes:
  - at: [log.exception, except OSError]
    why: The error is logged and raised again.
