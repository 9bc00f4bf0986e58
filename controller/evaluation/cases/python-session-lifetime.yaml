title: 'refactor(config): read durations through one parser'
changed:
  app/config.py: |2
     import os
    +from datetime import timedelta
    +
    +UNITS = {"s": "seconds", "m": "minutes", "h": "hours"}
    +
    +
    +def duration(text):
    +    if text.isdigit():
    +        return timedelta(seconds=int(text))
    +    return timedelta(**{UNITS[text[-1]]: int(text[:-1])})


     def session_lifetime():
    -    return int(os.environ.get("SESSION_LIFETIME", "3600"))
    +    return duration(os.environ.get("SESSION_LIFETIME", "1h"))
unchanged:
  app/sessions.py: |
    import time

    from app.config import session_lifetime


    def is_live(session):
        return time.time() < session.started + session_lifetime()
defects:
  - at: [return duration(]
    why: is_live adds the result to a timestamp, and a timedelta makes that a TypeError.
    revealed_by: app/sessions.py
remarks:
  - at: ['UNITS[text[-1]]']
    why: An empty value or unknown unit fails with an unhelpful error.
look_alikes:
  - at: [seconds=int(text)]
    why: A bare number still means seconds, as it did before.
