apiVersion: apps/v1
kind: Deployment
metadata:
  name: embedder
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: embedder}
  template:
    metadata:
      labels: {app.kubernetes.io/name: embedder}
    spec:
      containers:
        - name: server
          image: facegauge-embedder:0.1.0
          ports:
            - {name: grpc, containerPort: 50051}
          readinessProbe:
            grpc: {port: 50050, service: facegauge.v1.EmbedderService}
            timeoutSeconds: 5
          resources:
            requests: {cpu: "2", memory: 3Gi}
            limits: {memory: 8Gi}
          volumeMounts:
            - {name: models, mountPath: /models, readOnly: true}
      volumes:
        - name: models
          persistentVolumeClaim: {claimName: models}
---
# Headless, so that a client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: embedder
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: embedder}
  ports:
    - {name: grpc, port: 50051}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: embedder
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: embedder}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: embedder
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: embedder}
