# Needs the namespace and the `work` volume of ../kubernetes/base.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: facegauge
resources:
  - job.yaml
  - network.yaml
# So that the number of machines is written once, as `completions`.
replacements:
  - source: {kind: Job, fieldPath: spec.completions}
    targets:
      - select: {kind: Job}
        fieldPaths:
          - spec.parallelism
          - spec.template.spec.containers.[name=trainer].env.[name=PET_NNODES].value
