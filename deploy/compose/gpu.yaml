# Adds Triton on this machine's GPUs:
#   docker compose -f docker-compose.yml -f deploy/compose/gpu.yaml up --build --detach
services:
  triton:
    extends: {file: deploy/triton/compose.yaml, service: triton}
    volumes: ["repository:/repository:ro"]
    # It has no authentication, so only the other containers may reach it.
    ports: !reset []

  embedder:
    environment: {FACEGAUGE_TRITON: "triton:8001"}
    depends_on:
      triton: {condition: service_healthy}

  # The first to mount a volume decides its owner.
  secrets:
    volumes: ["repository:/repository"]

  demo:
    environment: {FACEGAUGE_DEMO_EXPORT: "true"}
    volumes: ["repository:/repository"]

  runner:
    volumes: ["repository:/repository"]

volumes:
  repository:
