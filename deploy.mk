# Running the services, and checking the deployment files. docs/deployment.md explains each target.
.PHONY: up down compose-demo images image-pins api-docs check-api
.PHONY: deploy-tools check-deploy check-images check-faults check-load

# GPU=1 adds Triton.
COMPOSE := docker compose --file docker-compose.yml $(if $(GPU),--file deploy/compose/gpu.yaml)
IMAGE_TAG ?= 0.1.0

up:
	$(COMPOSE) up --build --detach

compose-demo:
	$(COMPOSE) up --build demo
	mkdir -p out/compose-demo
	$(COMPOSE) cp demo:/work/demo/drawn/. out/compose-demo

down:
	$(COMPOSE) --profile demo down

# TORCH=1 adds torch to the embedder and the runner.
images:
	docker build --file services/embedder/Dockerfile --build-arg TORCH=$(TORCH) --tag facegauge-embedder:$(IMAGE_TAG) .
	docker build --file services/scorer/Dockerfile --tag facegauge-scorer:$(IMAGE_TAG) .
	docker build --file services/analyzer/Dockerfile --tag facegauge-analyzer:$(IMAGE_TAG) .
	docker build --file deploy/images/runner.Dockerfile --build-arg TORCH=$(TORCH) --tag facegauge-runner:$(IMAGE_TAG) .

image-pins: install-dev
	$(BIN)/python scripts/pin_image_packages.py

api-docs: install-dev
	$(BIN)/python scripts/generate_api_docs.py

protos: api-docs
lint: check-api

# The API may only grow: it is held against every version of it in the history.
check-api: install-dev
	$(BIN)/python scripts/generate_api_docs.py --check
	for commit in $$(git log --format=%H -- protos); do \
		$(BIN)/buf breaking --against "$$(git rev-parse --git-common-dir)#format=git,ref=$$commit" || exit 1; \
	done

deploy-tools:
	scripts/setup_deploy_tools.sh

check-deploy: install-dev deploy-tools
	$(BIN)/pytest --quiet tests/deploy tests/serving/test_monitoring.py tests/serving/test_clients.py

check-images: install-dev deploy-tools
	scripts/setup_base_image.sh
	$(BIN)/pytest --quiet -m slow tests/deploy/test_images.py

check-faults: install-dev
	$(BIN)/pytest --quiet -m "" tests/serving/test_faults.py tests/serving/test_scaling.py

check-load: install-dev
	$(BIN)/pytest --quiet --capture=no -m slow tests/serving/test_load.py tests/serving/test_bad_requests.py
