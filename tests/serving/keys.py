import subprocess

from tests.deploy.tools import ROOT, tool

TOKEN = "a-token-for-these-tests"


def make_keys(folder):
    tool("openssl")
    subprocess.run([ROOT / "deploy/make_certificates.sh", folder], check=True, capture_output=True)
    (folder / "token").write_text(f"{TOKEN}\n")
    return folder
