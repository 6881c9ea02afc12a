apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: { app: {{ .Release.Name | quote }} }
  template:
    metadata:
      labels: { app: {{ .Release.Name | quote }} }
    spec:
      containers:
      - name: shop
        image: {{ .Values.image | quote }}
        command: [ httpd, -f, -p, "8080" ]
        envFrom:
        - secretRef: { name: {{ .Release.Name | quote }} }
