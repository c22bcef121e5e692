{{- /* It has pods of its own, since a second container in the daemon's would see the node's processes too. */ -}}
{{- if .Values.dashboard.enabled }}
{{- $secrets := .Values.secrets }}
{{- $url := include "cfgprof.clickhouseUrl" . }}
{{- if and $url .Values.dashboard.clickhouseUser }}
{{- $url = replace "://" (printf "://%s@" .Values.dashboard.clickhouseUser) $url }}
{{- end -}}
apiVersion: apps/v1
kind: {{ if $url }}Deployment{{ else }}DaemonSet{{ end }}
metadata:
  {{- include "cfgprof.metadata" (list . "dashboard") | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "cfgprof.selector" (list . "dashboard") | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "cfgprof.selector" (list . "dashboard") | nindent 8 }}
    spec:
      {{- include "cfgprof.pod" . | nindent 6 }}
      {{- if $url }}
      securityContext: {runAsNonRoot: true, runAsUser: 65534, runAsGroup: 65534, fsGroup: 65534}
      {{- else }}
      {{- include "cfgprof.nodes" . | nindent 6 }}
      securityContext:
        # The database's owner.
        runAsUser: 0
        runAsGroup: 0
        {{- pick .Values "seLinuxOptions" | toYaml | nindent 8 }}
      {{- end }}
      containers:
        - name: dashboard
          {{- include "cfgprof.container" . | nindent 10 }}
          command: [/usr/bin/cfgprof, serve]
          args:
            - --listen=0.0.0.0:8377
            - --token-file=/etc/cfgprof/token
            - {{ printf "--db=%s" ($url | default "/var/lib/cfgprof/cfgprof.db") | quote }}
          env:
            {{- if $secrets.dashboardPassword.name }}
            - {name: CFGPROF_CLICKHOUSE_PASSWORD_FILE, value: /etc/cfgprof/clickhouse-password}
            {{- end }}
            {{- if $secrets.clickhouseCA.name }}
            - {name: CFGPROF_CLICKHOUSE_CA_FILE, value: /etc/cfgprof/clickhouse-ca.pem}
            {{- end }}
          ports:
            - {name: http, containerPort: 8377}
          # Every page takes the token, which a probe cannot read.
          startupProbe:
            tcpSocket: {port: http}
            periodSeconds: 2
            failureThreshold: 90
          livenessProbe:
            tcpSocket: {port: http}
            periodSeconds: 30
          resources:
            {{- toYaml .Values.dashboard.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: secrets, mountPath: /etc/cfgprof, readOnly: true}
            - {name: scratch, mountPath: /var/tmp}
            {{- if not $url }}
            - {name: database, mountPath: /var/lib/cfgprof, readOnly: true}
            {{- end }}
      volumes:
        - name: secrets
          projected:
            defaultMode: 288 # 0440
            sources:
              {{- range $value, $file := dict "dashboardToken" "token" "dashboardPassword" "clickhouse-password" "clickhouseCA" "clickhouse-ca.pem" }}
              {{- $secret := get $secrets $value }}
              {{- if $secret.name }}
              {{- include "cfgprof.secretFile" (list $secret $file) | nindent 14 }}
              {{- end }}
              {{- end }}
        - name: scratch
          emptyDir: {}
        {{- if not $url }}
        - name: database
          hostPath:
            path: {{ .Values.hostPath | quote }}
            type: DirectoryOrCreate
        {{- end }}
{{- /* A Service in front of the nodes' own dashboards would show another node at each request. */}}
{{- if $url }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "cfgprof.metadata" (list . "dashboard") | nindent 2 }}
spec:
  selector:
    {{- include "cfgprof.selector" (list . "dashboard") | nindent 4 }}
  ports:
    - {name: http, port: 8377, targetPort: http}
{{- end }}
{{- end }}
