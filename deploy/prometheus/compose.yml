global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

# By name lookup, which finds every replica, and a runner or Triton only while it runs.
scrape_configs:
  - job_name: facegauge-embedder
    dns_sd_configs: [{names: [embedder], type: A, port: 9464, refresh_interval: 10s}]
  - job_name: facegauge-scorer
    dns_sd_configs: [{names: [scorer], type: A, port: 9464, refresh_interval: 10s}]
  - job_name: facegauge-analyzer
    dns_sd_configs: [{names: [analyzer], type: A, port: 9464, refresh_interval: 10s}]
  - job_name: facegauge-runner
    dns_sd_configs: [{names: [demo, runner], type: A, port: 9464, refresh_interval: 5s}]
  - job_name: facegauge-triton
    dns_sd_configs: [{names: [triton], type: A, port: 8002, refresh_interval: 30s}]
