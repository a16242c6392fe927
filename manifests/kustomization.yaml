# The operator and its CRDs, as a base for Kustomize. An overlay may set `namespace` and `images`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - install.yaml
configurations:
  - kustomize-images.yaml
patches:
  # Deleting a CRD deletes every resource of its kind, and with them the clusters.
  - target:
      kind: CustomResourceDefinition
    patch: |
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: each
        annotations:
          argocd.argoproj.io/sync-options: Prune=false,Delete=false
          kustomize.toolkit.fluxcd.io/prune: disabled
