apiVersion: v2
name: pullwarden
description: A Kubernetes-style controller for GitHub pull requests
type: application
version: 0.1.0
appVersion: "0.1.0"
