# Build from the root of the repository: docker build -f services/scorer/Dockerfile -t facegauge-scorer .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
ENV PIP_CONSTRAINT=/requirements.txt PIP_NO_CACHE_DIR=1 PIP_ONLY_BINARY=:all:
COPY deploy/images/requirements.txt /
RUN python3 -m venv /opt/facegauge && /opt/facegauge/bin/pip install \
    grpcio-health-checking grpcio-reflection hatchling numpy platformdirs prometheus-client typer \
    scipy threadpoolctl
COPY . /source
RUN /opt/facegauge/bin/pip install --no-deps --no-build-isolation /source

FROM ${BASE}
COPY --from=build /opt/facegauge /opt/facegauge
# The server refuses to start on this address until it is given a token or a client CA.
ENV PATH=/opt/facegauge/bin:$PATH HOME=/tmp FACEGAUGE_LOG_FORMAT=json \
    FACEGAUGE_LISTEN=0.0.0.0:50052 FACEGAUGE_HEALTH=0.0.0.0:50050 FACEGAUGE_METRICS=0.0.0.0:9464
USER 10001:10001
EXPOSE 50052 50050 9464
HEALTHCHECK --interval=10s --timeout=10s --start-period=30s CMD ["facegauge", "health", "scorer"]
ENTRYPOINT ["facegauge", "serve", "scorer"]
