groups:
  - name: facegauge
    rules:
      # The second half also covers a service that discovery no longer finds.
      - alert: FacegaugeServiceDown
        expr: >-
          max by (job) (up{job=~"facegauge-(embedder|scorer|analyzer)"}) == 0
          or absent(up{job="facegauge-embedder"})
          or absent(up{job="facegauge-scorer"})
          or absent(up{job="facegauge-analyzer"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "No replica of {{ $labels.job }} answers."

      - alert: FacegaugeServiceNotReady
        expr: max by (job) (facegauge_ready) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} runs but is not ready. Check Triton and the models folder."

      # Bad input and missing models are the caller's errors, so they do not count.
      - alert: FacegaugeErrors
        expr: >-
          sum by (job) (rate(facegauge_rpc_calls_total{code=~"INTERNAL|UNAVAILABLE|DEADLINE_EXCEEDED"}[5m]))
          / sum by (job) (rate(facegauge_rpc_calls_total[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} fails {{ $value | humanizePercentage }} of its calls. See its log."

      - alert: FacegaugeOverloaded
        expr: sum by (job) (rate(facegauge_rpc_calls_total{code="RESOURCE_EXHAUSTED"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} keeps refusing calls because its queue is full. Add a replica."

      - alert: FacegaugeRunStalled
        expr: facegauge_run_idle_seconds > 15 * 60
        labels: {severity: warning}
        annotations:
          summary: "Run {{ $labels.run_id }} has not advanced for {{ $value | humanizeDuration }}."

      - alert: FacegaugeRunFailed
        expr: >-
          max by (run_id, shard) (last_over_time(facegauge_run_failed[30m])) > 0
          or max by (run_id, shard) (last_over_time(facegauge_run_cells_failed[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "Run {{ $labels.run_id }} has failed cells, or ended with an error. See its log."

      # A run that is killed cannot say so itself.
      - alert: FacegaugeRunVanished
        expr: >-
          max by (run_id, shard) (last_over_time(facegauge_run_running[30m])) == 1
          unless on (run_id, shard) last_over_time(facegauge_run_running[3m])
          unless on (run_id, shard) last_over_time(facegauge_run_running[30m]) == 0
        labels: {severity: warning}
        annotations:
          summary: "Run {{ $labels.run_id }} went away before it ended. Running it again resumes."
