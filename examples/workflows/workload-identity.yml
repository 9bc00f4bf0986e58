# Reviews on Vertex AI through Workload Identity Federation, with no stored Google key.
name: pullwarden

on: # zizmor: ignore[dangerous-triggers] Nothing is checked out or run.
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review]
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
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
    if: >-
      !(github.event.comment || github.event.review)
      || contains(github.event.comment.body || github.event.review.body, '@pullwarden')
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
      id-token: write # To sign in to Google Cloud.
    steps:
      - id: google
        uses: google-github-actions/auth@7c6bc770dae815cd3e89ee6cdf493a5fab2cc093 # v3.0.0
        # GitHub gives a fork's run no identity. The next step then validates only.
        if: ${{ !github.event.pull_request || github.event.pull_request.head.repo.full_name == github.repository }}
        with:
          workload_identity_provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}
          token_format: access_token
          create_credentials_file: false
          export_environment_variables: false
      - uses: your-org/pullwarden@0000000000000000000000000000000000000000 # Your copy, at a commit.
        env:
          GCP_PROJECT_ID: ${{ vars.GCP_PROJECT_ID }}
          VERTEX_ACCESS_TOKEN: ${{ steps.google.outputs.access_token }}
        with:
          marker-secret: ${{ secrets.PULLWARDEN_MARKER_SECRET }}
          pr-number: ${{ inputs.pr-number }}
          model: gemini-3.8-flash
          autofix: true
          policy: |
            review: {trigger: automatic}
            budget: {perPullRequestUsd: 5}
