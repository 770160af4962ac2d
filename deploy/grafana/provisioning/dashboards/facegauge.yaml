apiVersion: 1
providers:
  - name: facegauge
    type: file
    options: {path: /etc/grafana/dashboards}
