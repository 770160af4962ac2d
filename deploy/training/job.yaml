# Trains /work/recipe.yaml on two machines of four GPUs each. torchrun reads its flags from the PET_ variables.
apiVersion: batch/v1
kind: Job
metadata:
  name: training
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  # When one pod fails, all do. Their successors resume from the last checkpoint.
  backoffLimit: 12
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget, status: "True"}]
  template:
    metadata:
      labels: {app.kubernetes.io/name: trainer}
    spec:
      # With the headless Service, this gives the first pod the name training-0.training.
      subdomain: training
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
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: trainer
          image: facegauge-trainer:0.1.0
          command: [torchrun, --module, facegauge, train, /work/recipe.yaml, --out=/work/training, --workers=6]
          env:
            - {name: PET_NNODES, value: "2"}
            - {name: PET_NPROC_PER_NODE, value: gpu}
            - name: PET_NODE_RANK
              valueFrom:
                fieldRef: {fieldPath: "metadata.annotations['batch.kubernetes.io/job-completion-index']"}
            - {name: PET_MASTER_ADDR, value: training-0.training}
            - {name: FACEGAUGE_METRICS, value: "0.0.0.0:9464"}
            # The user has no name, from which torch would make this folder's.
            - {name: TORCHINDUCTOR_CACHE_DIR, value: /tmp/compiled}
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: "28", memory: 48Gi}
            limits: {memory: 96Gi, nvidia.com/gpu: 4}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: work, mountPath: /work}
            - {name: tmp, mountPath: /tmp}
            - {name: batches, mountPath: /dev/shm}
      volumes:
        - name: work
          persistentVolumeClaim: {claimName: work}
        - name: tmp
          emptyDir: {}
        # Workers hand their batches over in shared memory.
        - name: batches
          emptyDir: {medium: Memory, sizeLimit: 8Gi}
