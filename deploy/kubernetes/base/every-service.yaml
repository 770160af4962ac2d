# What the three Deployments share. The names here are placeholders, except the container's.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
spec:
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app.kubernetes.io/component: service}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than the drain.
      terminationGracePeriodSeconds: 100
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: server
          env:
            - {name: FACEGAUGE_TLS_CERT, value: /tls/server.crt}
            - {name: FACEGAUGE_TLS_KEY, value: /tls/server.key}
            - {name: FACEGAUGE_TLS_CLIENT_CA, value: /tls/ca.crt}
          ports:
            - {name: health, containerPort: 50050}
            - {name: metrics, containerPort: 9464}
          startupProbe:
            grpc: {port: 50050}
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 50050}
            timeoutSeconds: 10
            failureThreshold: 12
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: tls
          secret: {secretName: server-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
