apiVersion: v1
kind: Secret
metadata:
  name: {{ .Release.Name }}
stringData:
  # Drawn once for each Service, and then kept.
  SESSION_KEY: {{ randAlphaNum 32 | quote }}
  BACKEND: http://{{ required "backend.address is needed" .Values.backend.address }}:{{ .Values.backend.port }}
