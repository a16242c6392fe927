# Part of kustomization.yaml: `images` also changes the brokers' image, which is in the operator's environment.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
