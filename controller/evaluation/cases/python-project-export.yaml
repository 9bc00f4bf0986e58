title: 'feat(api): export a project as JSON'
changed:
  api/projects.py: |2
     from api.access import require_member, signed_in
     from api.app import app, store


     @app.get("/projects/<int:project_id>")
     @signed_in
     def show(project_id):
         project = store.project(project_id)
         return project.summary() if project.public else ({}, 404)
    +
    +
    +@app.get("/projects/<int:project_id>/export")
    +@signed_in
    +def export(project_id):
    +    project = store.project(project_id)
    +    require_member(project)
    +    return project.everything()
unchanged:
  api/access.py: |
    from functools import wraps

    from flask import abort, g


    def signed_in(view):
        @wraps(view)
        def guarded(**arguments):
            return view(**arguments) if g.user else abort(401)

        return guarded


    def require_member(project):
        return None if g.user.id in project.member_ids else ({}, 403)
defects:
  - at: [require_member(project), project.everything]
    why: require_member returns its refusal and does not raise, so any signed-in user can export any project.
    revealed_by: api/access.py
