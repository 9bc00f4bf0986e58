title: 'feat(downloads): give downloads an ETag'
changed:
  web/downloads.py: |2
    +import hashlib
    +
    +
     def headers(content):
    -    return {"Content-Length": str(len(content))}
    +    tag = hashlib.md5(content, usedforsecurity=False).hexdigest()
    +    return {"Content-Length": str(len(content)), "ETag": f'"{tag}"'}
look_alikes:
  - at: [hashlib.md5]
    why: A cache validator for the server's own content needs no strong hash.
