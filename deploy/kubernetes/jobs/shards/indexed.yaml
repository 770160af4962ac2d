apiVersion: batch/v1
kind: Job
metadata:
  name: study
  namespace: facegauge
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # One shard's failures do not stop the others.
  backoffLimit: null
  backoffLimitPerIndex: 3
  template:
    spec:
      containers:
        - name: runner
          env:
            - name: INDEX
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - {name: FACEGAUGE_SHARD, value: $(INDEX)/COUNT}
