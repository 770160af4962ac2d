#!/usr/bin/env bash
# Sets up a real Triton server for the tests in .tools/triton, without Docker or a GPU (Linux, x86-64).
# It does nothing when that is already up to date. PYTHON chooses the interpreter, 3.10 to 3.12.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/.tools/triton
backend=$root/tests/triton/onnx_backend.py
wanted=$({ echo "$root"; cat "$root/scripts/setup_triton.sh" "$backend"; } | sha256sum)
[[ -f $home/stamp && $(<"$home/stamp") == "$wanted" ]] && exit 0

# A venv of its own: under NumPy 2 this Triton answers with empty tensors and no error.
"${PYTHON:-python3}" -m venv --clear "$home"
"$home/bin/pip" install --quiet "numpy<2" onnxruntime
"$home/bin/pip" install --quiet --no-deps nvidia-pytriton==0.7.0

setting() { "$home/bin/python" -c "import sysconfig; print(sysconfig.$1)"; }
server=$(setting "get_path('platlib')")/pytriton/tritonserver
cp "$server/python_backend_stubs/$(setting "get_python_version()")/triton_python_backend_stub" "$server/backends/python/"

# The wheel has only the Python backend. Under this name, ours loads production configurations unchanged.
mkdir -p "$server/backends/onnxruntime"
cp "$backend" "$server/backends/onnxruntime/model.py"

cat >"$home/tritonserver" <<LAUNCHER
#!/usr/bin/env bash
export PATH=$(printf %q "$home/bin"):\$PATH LD_LIBRARY_PATH=$(printf %q "$(setting "get_config_var('LIBDIR')")")
export AWS_EC2_METADATA_DISABLED=true ORT_DISABLE_TELEMETRY=1
exec $(printf %q "$server/bin/tritonserver") --backend-directory=$(printf %q "$server/backends") "\$@"
LAUNCHER
chmod +x "$home/tritonserver"
echo "$wanted" >"$home/stamp"
