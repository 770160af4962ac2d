# The study split by model. When it is complete, ../study merges the parts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
nameSuffix: -shards
resources:
  - ../study
patches:
  - path: indexed.yaml
# So that the number of shards is written once, as `completions`.
replacements:
  - source: {kind: Job, fieldPath: spec.completions}
    targets:
      - select: {kind: Job}
        fieldPaths: ["spec.template.spec.containers.[name=runner].env.[name=FACEGAUGE_SHARD].value"]
        options: {delimiter: /, index: 1}
