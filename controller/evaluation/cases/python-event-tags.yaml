title: 'feat(events): tag events with their source'
changed:
  tracking/events.py: |2
     import time


    -def event(name):
    -    return {"name": name, "at": time.time()}
    +def event(name, source="app", tags=[]):
    +    tags.append(f"source:{source}")
    +    return {"name": name, "at": time.time(), "tags": tags}
    +
    +
    +def matches(record, wanted=()):
    +    return all(tag in record["tags"] for tag in wanted)
defects:
  - at: ['tags=[]', tags.append]
    why: The default list is shared, so tags pile up from call to call.
look_alikes:
  - at: [wanted=()]
    why: An immutable default is safe.
