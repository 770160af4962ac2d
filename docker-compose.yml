# docker compose up --build --detach    the three services, Prometheus and Grafana
# docker compose up --build demo        the demo study, through them
# docs/deployment.md has the rest.
name: facegauge

x-locked-down: &locked-down
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-token: &token
  FACEGAUGE_TOKEN_FILE: /secrets/token/token
  # These calls never leave this machine.
  FACEGAUGE_ALLOW_PLAINTEXT_TOKEN: "true"

x-service: &service
  <<: *locked-down
  environment: *token
  volumes: ["token:/secrets/token:ro"]
  depends_on:
    secrets: {condition: service_completed_successfully}
  restart: unless-stopped
  # Longer than the drain.
  stop_grace_period: 100s

x-runner-image: &runner-image
  <<: *locked-down
  build:
    context: .
    dockerfile: deploy/images/runner.Dockerfile
    args: {TORCH: "${FACEGAUGE_TORCH:-}"}

x-run: &run
  <<: *runner-image
  environment:
    <<: *token
    FACEGAUGE_EMBEDDER: embedder:50051
    FACEGAUGE_SCORER: scorer:50052
    FACEGAUGE_ANALYZER: analyzer:50053
    FACEGAUGE_METRICS: 0.0.0.0:9464
  volumes:
    - token:/secrets/token:ro
    - work:/work
    - ${FACEGAUGE_MODELS_DIR:-models}:/models
  depends_on:
    embedder: {condition: service_healthy}
    scorer: {condition: service_healthy}
    analyzer: {condition: service_healthy}

services:
  secrets:
    <<: *runner-image
    entrypoint: [make-secrets.sh]
    volumes: ["token:/secrets/token", "grafana-password:/secrets/grafana"]
    network_mode: none

  embedder:
    <<: *service
    build:
      context: .
      dockerfile: services/embedder/Dockerfile
      args: {TORCH: "${FACEGAUGE_TORCH:-}"}
    volumes:
      - token:/secrets/token:ro
      - ${FACEGAUGE_MODELS_DIR:-models}:/models:ro
    ports: ["127.0.0.1:50051:50051"]

  scorer:
    <<: *service
    build: {context: ., dockerfile: services/scorer/Dockerfile}
    ports: ["127.0.0.1:50052:50052"]

  analyzer:
    <<: *service
    build: {context: ., dockerfile: services/analyzer/Dockerfile}
    ports: ["127.0.0.1:50053:50053"]

  demo:
    <<: *run
    profiles: [demo]
    entrypoint: [run-demo.sh]

  runner:
    <<: *run
    profiles: [runner]

  prometheus:
    <<: *locked-down
    image: prom/prometheus:v3.5.0
    volumes:
      - ./deploy/prometheus/compose.yml:/etc/prometheus/prometheus.yml:ro
      - ./deploy/prometheus/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    ports: ["127.0.0.1:9090:9090"]
    restart: unless-stopped

  grafana:
    <<: *locked-down
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /secrets/grafana/password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/facegauge.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_ANALYTICS_CHECK_FOR_UPDATES: "false"
      GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES: "false"
      GF_NEWS_NEWS_FEED_ENABLED: "false"
      GF_PLUGINS_PREINSTALL_DISABLED: "true"
    volumes:
      - grafana-password:/secrets/grafana:ro
      - ./deploy/grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./deploy/grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./deploy/grafana/facegauge.json:/etc/grafana/dashboards/facegauge.json:ro
      - grafana:/var/lib/grafana
    depends_on:
      secrets: {condition: service_completed_successfully}
    ports: ["127.0.0.1:3000:3000"]
    restart: unless-stopped

volumes:
  grafana:
  grafana-password:
  models:
  prometheus:
  token:
  work:
