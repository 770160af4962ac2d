apiVersion: v1
kind: Service
metadata:
  name: training
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: trainer}
---
# torch's processes trust whoever reaches them, and choose their ports at random.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: trainers
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: trainer}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: trainer}
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: trainer}
