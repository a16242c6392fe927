apiVersion: v2
name: klamm
description: Kafka on Kubernetes without the JVM
type: application
version: 0.1.0
appVersion: 0.1.0
# A node learns its id from the pod-index label, and pools number their pods from spec.ordinals.start.
kubeVersion: ">=1.30.0-0"
keywords: [kafka, operator]
