# Nothing comes in, and only name lookups go out, unless a policy below allows it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: default
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: calls-in
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: service}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: {app.kubernetes.io/name: runner}
        - namespaceSelector:
            matchLabels: {facegauge-client: "true"}
      ports:
        - {port: 50051, endPort: 50053}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: calls-out
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: runner}
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels: {app.kubernetes.io/component: service}
      ports:
        - {port: 50051, endPort: 50053}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: scrapes-in
spec:
  podSelector: {}
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: monitoring}
      ports:
        - {port: metrics}
