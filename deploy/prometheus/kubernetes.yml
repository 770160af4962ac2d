# For a Prometheus in the namespace `monitoring` that may list pods. Copy the job into its configuration.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: facegauge
    scrape_interval: 15s
    kubernetes_sd_configs:
      - role: pod
        namespaces: {names: [facegauge]}
    relabel_configs:
      - source_labels: [__meta_kubernetes_pod_container_port_name, __meta_kubernetes_pod_phase]
        regex: metrics;Running
        action: keep
      # The dashboard and the alerts know each service by its job.
      - source_labels: [__meta_kubernetes_pod_label_app_kubernetes_io_name]
        target_label: job
        replacement: facegauge-$1
      - source_labels: [__meta_kubernetes_pod_name]
        target_label: instance
