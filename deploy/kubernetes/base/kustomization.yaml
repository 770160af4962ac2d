apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: facegauge
resources:
  - namespace.yaml
  - volumes.yaml
  - network-policies.yaml
  - embedder.yaml
  - scorer.yaml
  - analyzer.yaml
patches:
  - path: every-service.yaml
    target: {kind: Deployment}
