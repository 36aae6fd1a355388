{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
{{ include "sublet.metadata" (dict "root" .) }}
spec:
  podSelector:
    matchLabels: {{- include "sublet.selector" . | nindent 6 }}
  policyTypes: [Ingress{{ if $policy.egress }}, Egress{{ end }}]
  {{- /* A rule with an empty `from` would let everyone in, so it is left out. */}}
  ingress:
    {{- with $policy.apiFrom }}
    - ports: [{ port: api }]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{ port: metrics }]
      from: {{- toYaml . | nindent 8 }}
    {{- end }}
  {{- with $policy.egress }}
  egress: {{- toYaml . | nindent 4 }}
  {{- end }}
{{- end }}
