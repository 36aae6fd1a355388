{{- define "sublet.name" -}}
{{- contains .Chart.Name .Release.Name | ternary .Release.Name (printf "%s-%s" .Release.Name .Chart.Name) | trunc 53 | trimSuffix "-" -}}
{{- end }}

{{- define "sublet.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "sublet.labels" -}}
{{ include "sublet.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Takes the root as `root`, and optionally `suffix`, `labels` and `annotations`. */}}
{{- define "sublet.metadata" -}}
metadata:
  name: {{ include "sublet.name" .root }}{{ .suffix }}
  namespace: {{ .root.Release.Namespace | quote }}
  labels:
    {{- include "sublet.labels" .root | nindent 4 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with .annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}

{{- define "sublet.serviceAccount" -}}
{{- .Values.serviceAccount.name | default (.Values.serviceAccount.create | ternary (include "sublet.name" .) "default") -}}
{{- end }}

{{- define "sublet.config" -}}
{{- $keys := list }}
{{- range .Values.sealingKeys.keys }}
{{- $keys = append $keys (dict "file" (printf "/etc/sublet/sealing/%s" .)) }}
{{- end }}
{{- $own := dict "listen" ":8420" "metrics_listen" ":8421" "sealing_keys" $keys }}
{{- if .Values.tls.secretName }}
{{- $_ := set $own "tls" (dict "cert_file" "/etc/sublet/tls/tls.crt" "key_file" "/etc/sublet/tls/tls.key") }}
{{- end }}
{{- toYaml (merge $own (deepCopy .Values.config)) }}
{{- end }}
