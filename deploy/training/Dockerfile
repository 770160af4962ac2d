# From the root of the repository:
#   docker build -f deploy/images/runner.Dockerfile --build-arg TORCH=1 -t facegauge-runner:0.1.0-torch .
#   docker build -t facegauge-trainer:0.1.0 deploy/training
ARG RUNNER=facegauge-runner:0.1.0-torch
FROM ${RUNNER}
USER 0
# torch.compile needs a compiler.
# hadolint ignore=DL3008
RUN apt-get update && apt-get install --yes --no-install-recommends g++ && rm -rf /var/lib/apt/lists/*
USER 10001:10001
