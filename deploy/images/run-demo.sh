#!/bin/sh
# Draws the demo's faces and models, hands the models to the embedder, and runs the study through the services.
set -eu
python3 -c "import pathlib, facegauge.demo.material as demo; demo.write_material(pathlib.Path('/work/demo'))"
cp /work/demo/models/* /models/
if [ -n "${FACEGAUGE_DEMO_EXPORT:-}" ]; then
    facegauge models export --study /work/demo/study.yaml --out /repository
fi
exec facegauge run /work/demo/study.yaml --out /work/demo/drawn
