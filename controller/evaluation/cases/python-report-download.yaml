title: 'refactor(reports): give the response a clearer name'
changed:
  reports/download.py: |2
     import logging

     import requests

     log = logging.getLogger(__name__)


     def download(url):
    -    r = requests.get(url, timeout=30)
    -    if r.status_code == 404:
    +    response = requests.get(url, timeout=30)
    +    if response.status_code == 404:
             return None
    -    if not r.ok:
    -        log.warning("download failed: %s", r.status_code)
    -        r.raise_for_status()
    -    return r.content
    +    if not response.ok:
    +        log.warning("download failed: %s", resp.status_code)
    +        response.raise_for_status()
    +    return response.content
defects:
  - at: [resp.status_code]
    why: resp is undefined, so a failed download raises NameError and not HTTPError.
look_alikes:
  - at: [requests.get(url]
    why: The request is as it was.
