# Triton on this machine's GPUs, serving a repository that `facegauge models export` wrote:
#   FACEGAUGE_TRITON_REPOSITORY=$PWD/repository docker compose -f deploy/triton/compose.yaml up
services:
  triton:
    image: ${FACEGAUGE_TRITON_IMAGE:-nvcr.io/nvidia/tritonserver:25.08-py3}
    command:
      - tritonserver
      - --model-repository=/repository
      # The embedder loads and unloads models, so the server is ready while none is loaded.
      - --model-control-mode=explicit
      - --strict-readiness=false
      - --disable-auto-complete-config
    environment:
      # TF32 is a lower precision than float32, and NVIDIA's libraries use it unless they are told not to.
      NVIDIA_TF32_OVERRIDE: "0"
    volumes:
      - ${FACEGAUGE_TRITON_REPOSITORY:-./repository}:/repository:ro
    # Triton has no authentication, and whoever reaches it can load models.
    ports:
      - 127.0.0.1:8001:8001
      - 127.0.0.1:8002:8002
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/v2/health/ready"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
