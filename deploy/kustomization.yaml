apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: pullwarden
resources:
  - namespace.yaml
  - crd.yaml
  - controller.yaml

# No image is published. Build the Dockerfile, push it, and name it here or in an overlay.
images:
  - name: pullwarden
    newName: pullwarden

patches:
  # The watch follows the pod when an overlay moves it to another namespace.
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: pullwarden, namespace: pullwarden}
      spec:
        template:
          spec:
            containers:
              - name: pullwarden
                env:
                  - name: POLICY_NAMESPACE
                    value: null
                    valueFrom:
                      fieldRef: {fieldPath: metadata.namespace}
