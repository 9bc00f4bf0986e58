# Stricter rules for a few repositories. Only the most specific policy applies to a repository,
# so this one takes nothing from the organisation's.
apiVersion: pullwarden.dev/v1alpha1
kind: PullRequestPolicy
metadata:
  name: payments
spec:
  repositories: ["acme/payments-*"]
  # These repositories' own .github/pullwarden.yaml may change nothing.
  repositoryOverrides: []
  validation:
    requireScope: true
    scopes: [api, ledger, deps]
  review:
    trigger: automatic
    mode: blocking
    skills: [correctness, security-review, tests]
