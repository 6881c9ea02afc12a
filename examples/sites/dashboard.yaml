# A dashboard on this cluster shows what a collector gathers on another.
# Try it with: calaf sandbox examples/sites --sites central,edge
tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: dashboard

imports:
- { file: types.yaml, namespace_prefix: telemetry }
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
- { file: profiles/orchestration/1.0/profile.yaml, namespace_prefix: o11n }

node_types:
  Dashboard:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      sources: k8s:ConfigMap
      deployment: k8s:Deployment
      service: k8s:LoadBalancer

topology_template:
  inputs:
    site: { type: string, default: edge, description: Where the collector runs. }
    workers: { type: integer, default: 2 }

  node_templates:
    # It has no objects. Its property goes down to the substitute, and its attribute comes back up.
    collector:
      type: telemetry:Collector
      properties:
        workers: { get_input: workers }

    dashboard:
      type: Dashboard
      requirements:
      - dependency: collector
      capabilities:
        metadata:
          properties:
            labels: { app.kubernetes.io/name: dashboard }
        sources:
          properties:
            data:
              index.html: { get_attribute: [ collector, endpoint ] }
        deployment:
          properties:
            spec:
              template:
                spec:
                  containers:
                  - name: httpd
                    image: busybox:1.37
                    command: [ httpd, -f, -p, "8080", -h, /sources ]
                    volumeMounts:
                    - { name: sources, mountPath: /sources }
                  volumes:
                  - { name: sources, configMap: { name: dashboard-sources } }
        service:
          properties:
            spec:
              ports:
              - { name: http, port: 80, targetPort: 8080 }

  policies:
  - near-the-sensors:
      type: o11n:Provisioning
      targets: [ collector ]
      properties:
        sites: [ { get_input: site } ]

  outputs:
    collector:
      type: string
      value: { get_attribute: [ collector, endpoint ] }
    url:
      type: string
      value: { concat: [ "http://", { get_attribute: [ dashboard, service, status, loadBalancer, ingress, 0, ip ] } ] }
