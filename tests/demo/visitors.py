"""The ways in to the demo's dashboard: three accounts on the stand-in for GitHub, and the token."""

import secrets

from controller.github.app import CALLBACK_PATH
from tests.harness.servers import free_port

TOKEN = secrets.token_urlsafe(12)
OPERATOR = "operator"
ROLES = {
    "writer": ("write", ["acme/accounts", "acme/billing", "acme/shop"]),
    "reader": ("read", ["acme/accounts", "acme/checkout", "acme/shop", "acme/till"]),
}


def settings(github):
    port = free_port()  # The App must know its callback before the server starts.
    url = f"http://127.0.0.1:{port}"
    github.oauth.callback_urls.append(url + CALLBACK_PATH)
    return {
        "ADMIN_PORT": port,
        "DASHBOARD_URL": url,
        "DASHBOARD_TOKEN": TOKEN,
        "DASHBOARD_OPERATORS": OPERATOR,
        "GITHUB_CLIENT_ID": github.oauth.client_id,
        "GITHUB_CLIENT_SECRET": github.oauth.client_secret,
    }


def invite(stage):
    stage.github.oauth.accounts.add(OPERATOR)
    stage.narrate(f"The dashboard is at {stage.server.admin_url}")
    stage.console.print("Press “Sign in with GitHub”, and choose an account on the stand-in:")
    stage.console.print(f"  {OPERATOR:10}sees everything")
    for login, (role, names) in ROLES.items():
        for name in stage.github.names.keys() & names:  # One needs the sandbox.
            stage.github.names[name].collaborators[login] = role
        theirs = [name for name in names if name in stage.github.names]
        stage.console.print(f"  {login:10}can {role} {', '.join(theirs)}")
    stage.console.print(f"Or sign in as an operator with the token: {TOKEN}")
