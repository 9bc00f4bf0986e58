# Explains failed CI in the check pullwarden/ci, on forks too. Put it on the default branch. It
# holds a secret and can write, so never add a checkout of the pull request to it.
name: pullwarden ci

on: # zizmor: ignore[dangerous-triggers] Nothing is checked out or run.
  workflow_run:
    workflows: [CI] # The name of each of your workflows that runs on pull requests.
    types: [completed]

permissions: {}

jobs:
  pullwarden:
    name: pullwarden
    # A push to the default branch belongs to no pull request, so it need not start a runner.
    if: ${{ github.event.workflow_run.event != 'push' || github.event.workflow_run.head_branch != github.event.repository.default_branch }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    # Jobs share no lock, so those of one commit take turns.
    concurrency:
      group: pullwarden-ci-${{ github.event.workflow_run.head_sha }}
      cancel-in-progress: false
    permissions:
      actions: read # The runs, their jobs and their logs.
      checks: write # The explanation, and the state inside it.
      contents: read # The policy.
      pull-requests: read # The lines that changed.
      statuses: read # The results of other CI systems.
    steps:
      - uses: your-org/pullwarden@0000000000000000000000000000000000000000 # Your copy, at a commit.
        with:
          marker-secret: ${{ secrets.PULLWARDEN_MARKER_SECRET }}
          policy: |
            ci: {enabled: true}
