apiVersion: v1
kind: ConfigMap
{{ include "sublet.metadata" (dict "root" .) }}
data:
  sublet.yaml: | {{- include "sublet.config" . | nindent 4 }}
