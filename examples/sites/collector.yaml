# Stands in for a Collector node. It goes in the catalog, under any name.
tosca_definitions_version: tosca_simple_yaml_1_3

imports:
- { file: types.yaml, namespace_prefix: telemetry }
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }

node_types:
  Intake:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      deployment: k8s:Deployment
      service: k8s:LoadBalancer

topology_template:
  substitution_mappings:
    node_type: telemetry:Collector
    properties:
      workers: [ replicas ]
    attributes:
      endpoint: [ url ]

  inputs:
    replicas: { type: integer, default: 1 }

  node_templates:
    intake:
      type: Intake
      capabilities:
        metadata:
          properties:
            labels: { app.kubernetes.io/name: intake }
        deployment:
          properties:
            spec:
              replicas: { get_input: replicas }
              template:
                spec:
                  containers:
                  - { name: httpd, image: "busybox:1.37", command: [ httpd, -f, -p, "4318", -h, /tmp ] }
        service:
          properties:
            spec:
              ports:
              - { name: otlp, port: 4318 }

  outputs:
    url:
      type: string
      value: { concat: [ "http://", { get_attribute: [ intake, service, status, loadBalancer, ingress, 0, ip ] }, ":4318" ] }
