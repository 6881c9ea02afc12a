# A cluster-wide operator in calaf-system. An overlay must name its image: see docs/install.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../crds
- operator.yaml
