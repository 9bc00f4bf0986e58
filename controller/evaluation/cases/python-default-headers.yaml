title: 'feat(client): let callers add headers'
changed:
  client/request.py: |2
     AGENT = {"User-Agent": "shop-client"}


    -def get(session, url):
    -    return session.get(url, headers=AGENT, timeout=10)
    +def get(session, url, headers={}):
    +    return session.get(url, headers={**AGENT, **headers}, timeout=10)
look_alikes:
  - at: ['headers={})']
    why: The default is only ever read.
