# Build from the root of the repository: docker build -f deploy/images/runner.Dockerfile -t facegauge-runner .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_CONSTRAINT=/requirements.txt PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all:
COPY deploy/images/requirements.txt /
COPY pyproject.toml /
RUN python3 -c "import tomllib; print(*tomllib.load(open('/pyproject.toml', 'rb'))['project']['dependencies'], sep='\n')" >/wanted.txt \
    && python3 -m venv /opt/facegauge && /opt/facegauge/bin/pip install hatchling -r /wanted.txt
COPY . /source
# TORCH=1 adds torch, to export checkpoints for Triton.
ARG TORCH=
RUN /opt/facegauge/bin/pip install --no-build-isolation "/source${TORCH:+[torch]}"

FROM ${BASE}
COPY --from=build /opt/facegauge /opt/facegauge
COPY deploy/images/*.sh /opt/facegauge/bin/
# A new volume takes the owner of the folder that it is mounted on.
RUN install -d -o 10001 -g 10001 /work /models /repository /secrets/token /secrets/grafana
ENV PATH=/opt/facegauge/bin:$PATH HOME=/tmp FACEGAUGE_LOG_FORMAT=json FACEGAUGE_CACHE=/work/cache
WORKDIR /work
USER 10001:10001
# A run ends by itself, and its exit code says how.
HEALTHCHECK NONE
# As process 1, Python ignores SIGTERM.
STOPSIGNAL SIGINT
ENTRYPOINT ["facegauge"]
