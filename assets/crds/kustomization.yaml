apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- turandot.puccini.cloud_services.yaml
- reposure.puccini.cloud_registries.yaml
