apiVersion: apps/v1
kind: Deployment
metadata:
  name: analyzer
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: analyzer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: analyzer}
    spec:
      containers:
        - name: server
          image: facegauge-analyzer:0.1.0
          ports:
            - {name: grpc, containerPort: 50053}
          readinessProbe:
            grpc: {port: 50050, service: facegauge.v1.AnalyzerService}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {memory: 6Gi}
---
# Headless, so that a client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: analyzer
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: analyzer}
  ports:
    - {name: grpc, port: 50053}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: analyzer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: analyzer}
  minReplicas: 2
  maxReplicas: 4
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: analyzer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: analyzer}
