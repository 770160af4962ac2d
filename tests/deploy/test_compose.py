import json

from tests.deploy.tools import ROOT, compose_services


def test_the_compose_file_is_valid_and_safe_with_no_settings():
    services = compose_services()
    started = {name for name, service in services.items() if "profiles" not in service}
    assert started == {"secrets", "embedder", "scorer", "analyzer", "prometheus", "grafana"}
    for service in services.values():
        assert service["read_only"]
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        assert not [name for name in service.get("environment", {}) if name.endswith(("PASSWORD", "E_TOKEN"))]
        assert "image" in service or (ROOT / service["build"]["dockerfile"]).is_file()
        assert all((ROOT / each["source"]).exists() for each in service["volumes"] if each["type"] == "bind")
    assert "nvidia" not in json.dumps(services)


def test_one_more_file_adds_triton_and_publishes_no_port_of_it():
    services = compose_services("deploy/compose/gpu.yaml")
    assert services["triton"]["deploy"]["resources"]["reservations"]["devices"][0]["driver"] == "nvidia"
    assert "ports" not in services["triton"]
    assert {"FACEGAUGE_TRITON", "FACEGAUGE_TOKEN_FILE"} <= services["embedder"]["environment"].keys()
