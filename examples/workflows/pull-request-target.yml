# Covers forks in one file. A public repository must first allow `pull_request_target`, under
# Settings > Actions > Policies; forks.yml needs no such step.
# This workflow holds secrets and can write, so never add a checkout of the pull request to it.
# A fork's commit is reviewed once a maintainer labels it or asks.
name: pullwarden

on: # zizmor: ignore[dangerous-triggers] Nothing is checked out or run.
  pull_request_target:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review]
  issue_comment:
    types: [created]
  merge_group:
  workflow_dispatch:
    inputs:
      pr-number:
        description: The pull request to review
        required: true

permissions: {}

jobs:
  pullwarden:
    name: pullwarden
    if: ${{ !github.event.comment || contains(github.event.comment.body, '@pullwarden') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # Jobs share no lock, so those of one pull request take turns.
    concurrency:
      group: pullwarden-${{ github.event.pull_request.number || github.event.issue.number || inputs.pr-number || github.sha }}
      cancel-in-progress: false
    permissions:
      contents: read # The policy and the code, read as data.
      checks: write # The verdicts, and the state inside them.
      statuses: write # The verdicts again, under the same names, for branch protection to require.
      pull-requests: write # Reviews, repairs and replies.
      issues: read # Issues that the description links to.
    steps:
      - uses: your-org/pullwarden@0000000000000000000000000000000000000000 # Your copy, at a commit.
        env:
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}
        with:
          marker-secret: ${{ secrets.PULLWARDEN_MARKER_SECRET }}
          pr-number: ${{ inputs.pr-number }}
          model: gemini:gemini-3.8-flash
          policy: |
            review: {trigger: automatic, forks: commit}
            budget: {perPullRequestUsd: 5}
