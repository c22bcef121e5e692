apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "cfgprof.metadata" (list . "daemon") | nindent 2 }}
data:
  cfgprofd.toml: |
    {{- include "cfgprof.config" . | trim | nindent 4 }}
