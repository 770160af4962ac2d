apiVersion: apps/v1
kind: Deployment
metadata:
  name: triton
spec:
  replicas: 1
  # A second pod would wait for ever for the GPU that the first one holds.
  strategy: {type: Recreate}
  selector:
    matchLabels: {app.kubernetes.io/name: triton}
  template:
    metadata:
      labels: {app.kubernetes.io/name: triton}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      # The repository is written from the models volume at every start, so it is never stale after a restart.
      initContainers:
        - name: export
          image: facegauge-runner:0.1.0
          args: [models, export, --models=/models, --out=/repository]
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 8Gi}
          securityContext: &locked-down
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
            - {name: repository, mountPath: /repository}
            - {name: tmp, mountPath: /tmp}
      containers:
        - name: triton
          image: nvcr.io/nvidia/tritonserver:25.08-py3
          args:
            - tritonserver
            - --model-repository=/repository
            - --model-control-mode=explicit
            - --strict-readiness=false
            - --disable-auto-complete-config
          env:
            - {name: NVIDIA_TF32_OVERRIDE, value: "0"}
            - {name: HOME, value: /tmp}
          ports:
            - {name: http, containerPort: 8000}
            - {name: grpc, containerPort: 8001}
            - {name: metrics, containerPort: 8002}
          startupProbe:
            httpGet: {path: /v2/health/live, port: http}
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /v2/health/live, port: http}
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /v2/health/ready, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {memory: 16Gi, nvidia.com/gpu: 1}
          securityContext: *locked-down
          volumeMounts:
            - {name: repository, mountPath: /repository, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
        - name: repository
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
# Not headless: models are loaded per server, so each embedder must stay with one.
apiVersion: v1
kind: Service
metadata:
  name: triton
spec:
  selector: {app.kubernetes.io/name: triton}
  ports:
    - {name: grpc, port: 8001}
