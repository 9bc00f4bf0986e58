title: 'feat(files): serve attachments and avatars'
changed:
  web/files.py: |2
     from pathlib import Path

    +from flask import Blueprint, request, send_file
    +
     ROOT = Path("/srv/uploads")
    +files = Blueprint("files", __name__)
    +
    +
    +@files.get("/avatar/<int:user_id>")
    +def avatar(user_id):
    +    return send_file(ROOT / "avatars" / f"{user_id}.png")
    +
    +
    +@files.get("/attachment")
    +def attachment():
    +    path = ROOT / "public" / request.args["name"]
    +    if not path.is_relative_to(ROOT):
    +        return "", 404
    +    return send_file(path, as_attachment=True)
defects:
  - at: [is_relative_to, request.args, send_file(path]
    why: is_relative_to does not resolve "..", so any readable file can be downloaded.
look_alikes:
  - at: ['"avatars"']
    why: The route allows only an integer.
