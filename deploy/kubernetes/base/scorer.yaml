apiVersion: apps/v1
kind: Deployment
metadata:
  name: scorer
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: scorer}
  template:
    metadata:
      labels: {app.kubernetes.io/name: scorer}
    spec:
      containers:
        - name: server
          image: facegauge-scorer:0.1.0
          ports:
            - {name: grpc, containerPort: 50052}
          readinessProbe:
            grpc: {port: 50050, service: facegauge.v1.ScorerService}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 2Gi}
            # Two calls at once, each at the limit of what it may hold.
            limits: {memory: 12Gi}
---
# Headless, so that a client sees every replica and spreads its calls.
apiVersion: v1
kind: Service
metadata:
  name: scorer
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: scorer}
  ports:
    - {name: grpc, port: 50052}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: scorer
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: scorer}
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
  name: scorer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: scorer}
