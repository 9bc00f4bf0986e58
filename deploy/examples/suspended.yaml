# Stops edits and paid work in one repository. Validation goes on.
apiVersion: pullwarden.dev/v1alpha1
kind: PullRequestPolicy
metadata:
  name: sandbox
spec:
  repositories: [acme/sandbox]
  suspend: true
