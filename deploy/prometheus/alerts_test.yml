# promtool test rules deploy/prometheus/alerts_test.yml
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a service is down when its last replica stops answering or disappears
    interval: 1m
    input_series:
      - {series: 'up{job="facegauge-embedder", instance="a"}', values: 1x4 0x15}
      - {series: 'up{job="facegauge-embedder", instance="b"}', values: 1x20}
      - {series: 'up{job="facegauge-scorer", instance="a"}', values: 1x4 0x15}
      - {series: 'up{job="facegauge-analyzer", instance="a"}', values: 1x4 stale}
      - {series: 'up{job="facegauge-runner", instance="a"}', values: 0x20}
    alert_rule_test:
      - {eval_time: 6m, alertname: FacegaugeServiceDown}
      - eval_time: 8m
        alertname: FacegaugeServiceDown
        exp_alerts:
          - exp_labels: {job: facegauge-scorer, severity: critical}
            exp_annotations: {summary: No replica of facegauge-scorer answers.}
          - exp_labels: {job: facegauge-analyzer, severity: critical}
            exp_annotations: {summary: No replica of facegauge-analyzer answers.}

  - name: a service is not ready when no replica is
    interval: 1m
    input_series:
      - {series: 'facegauge_ready{job="facegauge-embedder", instance="a"}', values: 0x20}
      - {series: 'facegauge_ready{job="facegauge-embedder", instance="b"}', values: 1x9 0x10}
    alert_rule_test:
      - {eval_time: 9m, alertname: FacegaugeServiceNotReady}
      - eval_time: 13m
        alertname: FacegaugeServiceNotReady
        exp_alerts:
          - exp_labels: {job: facegauge-embedder, severity: critical}
            exp_annotations:
              summary: facegauge-embedder runs but is not ready. Check Triton and the models folder.

  - name: the server's errors and lasting overload alert, and callers' mistakes do not
    interval: 1m
    input_series:
      - {series: 'facegauge_rpc_calls_total{job="facegauge-scorer", code="OK"}', values: 0+90x30}
      - {series: 'facegauge_rpc_calls_total{job="facegauge-scorer", code="INTERNAL"}', values: 0+10x30}
      - {series: 'facegauge_rpc_calls_total{job="facegauge-analyzer", code="INTERNAL"}', values: 0x30}
      - {series: 'facegauge_rpc_calls_total{job="facegauge-analyzer", code="INVALID_ARGUMENT"}', values: 0+50x30}
      - {series: 'facegauge_rpc_calls_total{job="facegauge-embedder", code="RESOURCE_EXHAUSTED"}', values: 0+5x30}
    alert_rule_test:
      - {eval_time: 3m, alertname: FacegaugeErrors}
      - eval_time: 10m
        alertname: FacegaugeErrors
        exp_alerts:
          - exp_labels: {job: facegauge-scorer, severity: warning}
            exp_annotations: {summary: facegauge-scorer fails 10% of its calls. See its log.}
      - {eval_time: 10m, alertname: FacegaugeOverloaded}
      - eval_time: 20m
        alertname: FacegaugeOverloaded
        exp_alerts:
          - exp_labels: {job: facegauge-embedder, severity: warning}
            exp_annotations:
              summary: facegauge-embedder keeps refusing calls because its queue is full. Add a replica.

  - name: a run stalls when it has not advanced for a quarter of an hour
    interval: 1m
    input_series:
      - {series: 'facegauge_run_idle_seconds{run_id="stuck"}', values: 0+60x30}
      - {series: 'facegauge_run_idle_seconds{run_id="slow"}', values: 70x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: FacegaugeRunStalled}
      - eval_time: 20m
        alertname: FacegaugeRunStalled
        exp_alerts:
          - exp_labels: {run_id: stuck, severity: warning}
            exp_annotations: {summary: Run stuck has not advanced for 20m 0s.}

  - name: a failure that was scraped once still alerts after the run has gone
    interval: 1m
    input_series:
      - {series: 'facegauge_run_failed{run_id="bad"}', values: 1 stale}
      - {series: 'facegauge_run_cells_failed{run_id="bad"}', values: 3 stale}
      - {series: 'facegauge_run_failed{run_id="good"}', values: 0 stale}
    alert_rule_test:
      - eval_time: 10m
        alertname: FacegaugeRunFailed
        exp_alerts:
          - exp_labels: {run_id: bad, severity: warning}
            exp_annotations: {summary: "Run bad has failed cells, or ended with an error. See its log."}
      - {eval_time: 40m, alertname: FacegaugeRunFailed}

  - name: a run has vanished unless it ended, is still there, or was resumed elsewhere
    interval: 1m
    input_series:
      - {series: 'facegauge_run_running{run_id="killed"}', values: 1 1 1 stale}
      - {series: 'facegauge_run_running{run_id="ended"}', values: 1 1 0 stale}
      - {series: 'facegauge_run_running{run_id="going"}', values: 1x20}
      - {series: 'facegauge_run_running{run_id="resumed", instance="a"}', values: 1 1 stale}
      - {series: 'facegauge_run_running{run_id="resumed", instance="b"}', values: _ _ _ 1 0 stale}
    alert_rule_test:
      - {eval_time: 4m, alertname: FacegaugeRunVanished}
      - eval_time: 10m
        alertname: FacegaugeRunVanished
        exp_alerts:
          - exp_labels: {run_id: killed, severity: warning}
            exp_annotations: {summary: Run killed went away before it ended. Running it again resumes.}
