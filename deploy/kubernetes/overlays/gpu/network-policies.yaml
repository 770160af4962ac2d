# Triton has no authentication, so only the embedder may call it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triton-in
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: triton}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: embedder}
      ports:
        - {port: 8001}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: triton-out
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: embedder}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: triton}
      ports:
        - {port: 8001}
