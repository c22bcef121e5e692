{{/* Refuses likely mistakes. The schema could too, but not in words that say what to do. */}}
{{- define "cfgprof.check" -}}
{{- $secrets := .Values.secrets -}}
{{- if not (regexMatch `^(([A-Za-z0-9.-]+(:[0-9]+)?/)?[a-z0-9][a-z0-9._/-]*)?$` (.Values.image.repository | default "")) -}}
  {{- fail "image.repository must be like registry.example/cfgprof, in lower case. A tag or digest goes in image.tag" -}}
{{- end -}}

{{- if hasKey .Values.config "clickhouse" -}}
  {{- if not (regexMatch `^https?://[\w.:/~\[\]-]+$` .Values.config.clickhouse.url) -}}
    {{- fail "config.clickhouse.url must be like https://db.example:8443. The account goes in config.clickhouse.user and secrets.clickhousePassword" -}}
  {{- end -}}
{{- else -}}
  {{- range list "clickhousePassword" "clickhouseCA" "dashboardPassword" -}}
    {{- if (get $secrets .).name -}}
      {{- fail (printf "secrets.%s is for ClickHouse. Set config.clickhouse.url too, or leave it out" .) -}}
    {{- end -}}
  {{- end -}}
  {{- if .Values.dashboard.clickhouseUser -}}
    {{- fail "dashboard.clickhouseUser is for ClickHouse. Set config.clickhouse.url too, or leave it out" -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.dashboard.enabled (not $secrets.dashboardToken.name) -}}
  {{- fail "The dashboard needs a token, since other pods can reach it. Put one in a Secret, and set secrets.dashboardToken.name" -}}
{{- end -}}

{{- range $name, $profile := pick .Values "seccompProfile" "appArmorProfile" -}}
  {{- if ne (eq $profile.type "Localhost") (hasKey $profile "localhostProfile") -}}
    {{- fail (printf "Set both %s.type=Localhost and %[1]s.localhostProfile, or neither" $name) -}}
  {{- end -}}
{{- end -}}

{{- /* Kubernetes would take 512 for bytes, and 512m for half of one. */ -}}
{{- range $name, $resources := dict "resources" .Values.resources "dashboard.resources" .Values.dashboard.resources -}}
  {{- range $kind, $amounts := $resources -}}
    {{- range $key, $amount := omit $amounts "cpu" -}}
      {{- if not (regexMatch `^[0-9]+(\.[0-9]+)?[MGT]i?$` (toString $amount)) -}}
        {{- fail (printf "%s.%s.%s must be a size as Kubernetes writes it, such as 512Mi or 1Gi" $name $kind $key) -}}
      {{- end -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}
