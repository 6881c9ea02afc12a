image: busybox:1
replicas: 1
backend:
  address: ""
  port: 80
