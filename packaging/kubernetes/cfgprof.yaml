# cfgprof's Helm chart, rendered with its defaults by scripts/render-manifest. Replace localhost/cfgprof with the place
# of your image. docs/reference/production/kubernetes.md says what else to edit.
apiVersion: v1
kind: Namespace
metadata:
  name: cfgprof
  labels:
    # The stricter levels forbid the node's pids and folders.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: "cfgprof"
  namespace: "cfgprof"
  labels:
    app.kubernetes.io/name: cfgprof
    app.kubernetes.io/instance: "cfgprof"
    app.kubernetes.io/component: daemon
    app.kubernetes.io/version: "0.2.0"
data:
  cfgprofd.toml: |
    listen = "0.0.0.0:8378"
    token_file = "/proc/sys/kernel/random/uuid"

---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: "cfgprof"
  namespace: "cfgprof"
  labels:
    app.kubernetes.io/name: cfgprof
    app.kubernetes.io/instance: "cfgprof"
    app.kubernetes.io/component: daemon
    app.kubernetes.io/version: "0.2.0"
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: cfgprof
      app.kubernetes.io/instance: "cfgprof"
      app.kubernetes.io/component: daemon
  updateStrategy:
    rollingUpdate:
      # Two daemons on one node would count everything twice.
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        app.kubernetes.io/name: cfgprof
        app.kubernetes.io/instance: "cfgprof"
        app.kubernetes.io/component: daemon
      annotations:
        # A change of the settings changes this, and so replaces the pods.
        checksum/config: "0f4c60f1e6267d327c6b6bf599b292802690eb8051d2b5dbbd4d85e90c26a7e5"
    spec:
      # The kernel names sampled processes by the node's pids.
      hostPID: true
      # Before it ends, the daemon stores waiting code and ships its last samples.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - operator: Exists
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/arch
                operator: In
                values:
                - amd64
                - arm64
      containers:
        - name: cfgprofd
          image: "localhost/cfgprof:0.2.0"
          imagePullPolicy: IfNotPresent
          terminationMessagePolicy: FallbackToLogsOnError
          args: [--config, /etc/cfgprof/cfgprofd.toml, --db, /var/lib/cfgprof/cfgprof.db]
          env:
            - name: CFGPROF_HOST
              valueFrom:
                fieldRef: {fieldPath: spec.nodeName}
          ports:
            - {name: metrics, containerPort: 8378}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          readinessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 15
            timeoutSeconds: 5
          # Patient, since /healthz also fails while the disk is full, which a restart does not mend.
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 30
            timeoutSeconds: 5
            failureThreshold: 10
          resources:
            limits:
              cpu: "1"
              memory: 1Gi
            requests:
              cpu: 20m
              memory: 128Mi
          securityContext:
            # Kubernetes gives no other user any capabilities.
            runAsUser: 0
            runAsGroup: 0
            privileged: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
              add:
                - BPF
                - CHECKPOINT_RESTORE
                - DAC_READ_SEARCH
                - PERFMON
                - SYSLOG
                - SYS_PTRACE
            appArmorProfile:
              type: Unconfined
            seLinuxOptions:
              type: spc_t
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - {name: config, mountPath: /etc/cfgprof, readOnly: true}
            - {name: database, mountPath: /var/lib/cfgprof}
            - {name: scratch, mountPath: /var/tmp}
            - {name: cgroups, mountPath: /sys/fs/cgroup, readOnly: true}
            - {name: pod-names, mountPath: /var/log/pods, readOnly: true}
            - {name: container-names, mountPath: /var/log/containers, readOnly: true}
      volumes:
        - name: config
          projected:
            defaultMode: 256 # 0400
            sources:
              - configMap:
                  name: "cfgprof"
        - name: database
          hostPath:
            path: "/var/lib/cfgprof-kubernetes"
            type: DirectoryOrCreate
        - name: scratch
          emptyDir: {}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
        - name: container-names
          hostPath: {path: /var/log/containers, type: Directory}
