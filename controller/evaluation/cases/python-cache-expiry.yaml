title: 'feat(cache): drop expired entries'
changed:
  cache/memory.py: |2
     import time


     class Cache:
         def __init__(self):
             self.deadlines = {}
             self.watchers = []
    +
    +    def expire(self):
    +        now = time.monotonic()
    +        for key, deadline in self.deadlines.items():
    +            if deadline <= now:
    +                del self.deadlines[key]
    +
    +    def prune_watchers(self):
    +        for watcher in list(self.watchers):
    +            if watcher.closed:
    +                self.watchers.remove(watcher)

         def touch(self, key, seconds):
             self.deadlines[key] = time.monotonic() + seconds
defects:
  - at: [del self, .items()]
    why: Deleting from a dict while iterating over it raises RuntimeError.
look_alikes:
  - at: [.remove(watcher), list(self]
    why: This loop runs over a copy.
