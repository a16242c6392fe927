# A GitHub Actions workflow for a repository of Kafka manifests: it applies them to a throw-away cluster, and fails
# unless all become ready. Copy it into .github/workflows/, and set the variable KLAMM_REPOSITORY to your copy of Klamm.
name: Kafka manifests

on:
  pull_request:

permissions:
  contents: read

env:
  # The directory with your manifests, and their API group.
  MANIFESTS: kafka
  API_GROUP: kafka.klamm.io

jobs:
  apply:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v5

      - uses: actions/checkout@v5
        with:
          repository: ${{ vars.KLAMM_REPOSITORY }}
          path: .klamm

      # With the image in a registry of yours, leave this step and `kind load` out, and set image.repository below.
      - name: Build Klamm's image
        run: docker build --tag localhost/klamm:dev .klamm

      - uses: helm/kind-action@v1
        with:
          cluster_name: klamm
          config: .klamm/manifests/kind/cluster.yaml

      - name: Install the operator
        run: |
          kind load docker-image localhost/klamm:dev --name klamm
          helm install klamm .klamm/helm/klamm --namespace klamm --create-namespace --set "apiGroup=$API_GROUP" --wait

      - name: Apply the manifests, and wait for them
        run: |
          kubectl create namespace kafka
          kubectl --namespace kafka apply --recursive --filename "$MANIFESTS"
          kubectl --namespace kafka wait klamm --all --for=condition=Ready --timeout=10m

      - name: Say what is not ready
        if: failure()
        run: |
          kubectl --namespace kafka describe klamm
          kubectl --namespace kafka get pods
          kubectl --namespace klamm logs deployment/klamm-operator
