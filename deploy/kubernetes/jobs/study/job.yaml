# Runs /work/study.yaml. After the shards, it finds every cell in the cache, which makes it the merge.
apiVersion: batch/v1
kind: Job
metadata:
  name: study
spec:
  # A new pod resumes from the cache, and losing a node does not count as a failure.
  backoffLimit: 3
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    metadata:
      labels: {app.kubernetes.io/name: runner}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: runner
          image: facegauge-runner:0.1.0
          args: [run, /work/study.yaml, --out=/work/out]
          env:
            - {name: FACEGAUGE_EMBEDDER, value: "embedder:50051"}
            - {name: FACEGAUGE_SCORER, value: "scorer:50052"}
            - {name: FACEGAUGE_ANALYZER, value: "analyzer:50053"}
            - {name: FACEGAUGE_TLS_CA, value: /tls/ca.crt}
            - {name: FACEGAUGE_CLIENT_CERT, value: /tls/client.crt}
            - {name: FACEGAUGE_CLIENT_KEY, value: /tls/client.key}
            - {name: FACEGAUGE_PATIENCE, value: "300"}
            - {name: FACEGAUGE_CALLS, value: "16"}
            - {name: FACEGAUGE_METRICS, value: "0.0.0.0:9464"}
            - name: FACEGAUGE_RUN_ID
              valueFrom:
                fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/controller-uid']"}
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 12Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: models, mountPath: /models, readOnly: true}
            - {name: tls, mountPath: /tls, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: work}
        - name: models
          persistentVolumeClaim: {claimName: models}
        - name: tls
          secret: {secretName: client-tls, defaultMode: 0440}
        - name: tmp
          emptyDir: {}
