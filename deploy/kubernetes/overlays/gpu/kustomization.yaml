apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: facegauge
resources:
  - ../../base
  - triton.yaml
  - network-policies.yaml
patches:
  - patch: |
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: embedder
        namespace: facegauge
      spec:
        template:
          spec:
            containers:
              - name: server
                env:
                  - {name: FACEGAUGE_TRITON, value: "triton:8001"}
