{{/* The labels that select a component's pods. Takes the top context and the component's name, as a list. */}}
{{- define "cfgprof.selector" -}}
app.kubernetes.io/name: cfgprof
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* Takes the same list. */}}
{{- define "cfgprof.metadata" -}}
{{- $top := first . -}}
name: {{ eq (last .) "daemon" | ternary $top.Release.Name (printf "%s-%s" $top.Release.Name (last .)) | quote }}
namespace: {{ $top.Release.Namespace | quote }}
labels:
  {{- include "cfgprof.selector" . | nindent 2 }}
  app.kubernetes.io/version: {{ $top.Chart.AppVersion | quote }}
{{- end }}

{{/* What all containers share. */}}
{{- define "cfgprof.container" -}}
{{- $repository := required "Push the release's image to a registry, and name it: --set image.repository=registry.example/cfgprof" .Values.image.repository -}}
image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
{{- end }}

{{/* What all pods share. */}}
{{- define "cfgprof.pod" -}}
automountServiceAccountToken: false
enableServiceLinks: false
{{- with .Values.image.pullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- with .Values.nodeSelector }}
nodeSelector:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* With nodeSelector, these choose the nodes that are profiled. */}}
{{- define "cfgprof.nodes" -}}
tolerations:
  {{- toYaml .Values.tolerations | nindent 2 }}
{{- with .Values.affinity }}
affinity:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}

{{/* A source of a projected volume. Takes an entry of `secrets` and the file's name, as a list. */}}
{{- define "cfgprof.secretFile" -}}
- secret:
    name: {{ (first .).name | quote }}
    items:
      - key: {{ (first .).key | quote }}
        path: {{ last . }}
{{- end }}

{{- define "cfgprof.clickhouseUrl" -}}
{{ dig "clickhouse" "url" "" .Values.config }}
{{- end }}

{{/* cfgprofd.toml */}}
{{- define "cfgprof.config" -}}
{{- include "cfgprof.check" . -}}
{{- $secrets := .Values.secrets -}}
{{- $config := deepCopy .Values.config -}}
{{- $_ := set $config "listen" "0.0.0.0:8378" -}}
{{- /* Beyond loopback there must be a token, though the probes need none. Nobody knows this one. */ -}}
{{- $_ := set $config "token_file" "/proc/sys/kernel/random/uuid" -}}
{{- if $secrets.metricsToken.name -}}
  {{- $_ := set $config "token_file" "/etc/cfgprof/listen-token" -}}
{{- end -}}
{{- if $secrets.clickhousePassword.name -}}
  {{- $_ := set $config.clickhouse "password_file" "/etc/cfgprof/clickhouse-password" -}}
{{- end -}}
{{- if $secrets.clickhouseCA.name -}}
  {{- $_ := set $config.clickhouse "ca_file" "/etc/cfgprof/clickhouse-ca.pem" -}}
{{- end -}}
{{ toToml $config }}
{{- end }}
