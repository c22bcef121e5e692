apiVersion: apps/v1
kind: DaemonSet
metadata:
  {{- include "cfgprof.metadata" (list . "daemon") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "cfgprof.selector" (list . "daemon") | nindent 6 }}
  updateStrategy:
    rollingUpdate:
      # Two daemons on one node would count everything twice.
      maxSurge: 0
      maxUnavailable: 10%
  template:
    metadata:
      labels:
        {{- include "cfgprof.selector" (list . "daemon") | nindent 8 }}
      annotations:
        # A change of the settings changes this, and so replaces the pods.
        checksum/config: {{ include "cfgprof.config" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
    spec:
      # The kernel names sampled processes by the node's pids.
      hostPID: true
      # Before it ends, the daemon stores waiting code and ships its last samples.
      terminationGracePeriodSeconds: 60
      {{- include "cfgprof.pod" . | nindent 6 }}
      {{- include "cfgprof.nodes" . | nindent 6 }}
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ quote . }}
      {{- end }}
      containers:
        - name: cfgprofd
          {{- include "cfgprof.container" . | nindent 10 }}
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
            {{- toYaml .Values.resources | nindent 12 }}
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
                {{- range $name, $granted := .Values.capabilities }}
                {{- if $granted }}
                - {{ $name }}
                {{- end }}
                {{- end }}
            {{- pick .Values "seccompProfile" "appArmorProfile" "seLinuxOptions" | toYaml | nindent 12 }}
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
                  name: {{ .Release.Name | quote }}
              {{- range $value, $file := dict "metricsToken" "listen-token" "clickhousePassword" "clickhouse-password" "clickhouseCA" "clickhouse-ca.pem" }}
              {{- $secret := get $.Values.secrets $value }}
              {{- if $secret.name }}
              {{- include "cfgprof.secretFile" (list $secret $file) | nindent 14 }}
              {{- end }}
              {{- end }}
        - name: database
          hostPath:
            path: {{ .Values.hostPath | quote }}
            type: DirectoryOrCreate
        - name: scratch
          emptyDir: {}
        - name: cgroups
          hostPath: {path: /sys/fs/cgroup, type: Directory}
        - name: pod-names
          hostPath: {path: /var/log/pods, type: Directory}
        - name: container-names
          hostPath: {path: /var/log/containers, type: Directory}
