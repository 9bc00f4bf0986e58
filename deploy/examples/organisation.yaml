# The rules for every repository of an organisation.
apiVersion: pullwarden.dev/v1alpha1
kind: PullRequestPolicy
metadata:
  name: organisation
spec:
  repositories: ["acme/*"]
  validation:
    types: [feat, fix, docs, refactor, test, chore]
    minDescriptionLength: 20
  budget:
    perPullRequestUsd: 10
    perDayUsd: 50
