tosca_definitions_version: tosca_simple_yaml_1_3

imports:
# Built in. Every kind of Kubernetes object is one of its capability types.
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }

node_types:
  # A node gathers the objects that belong together.
  Site:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      page: k8s:ConfigMap
      deployment: k8s:Deployment
      service: k8s:ClusterIP

topology_template:
  # Give these with -i NAME=VALUE, or in a Service's spec.inputs.
  inputs:
    greeting: { type: string, default: Hello }
    image: { type: string, default: "busybox:1.37" }
    replicas:
      type: integer
      default: 1
      constraints:
      - in_range: [ 0, 10 ]

  node_templates:
    # Its objects are named web-page, web-deployment and web-service.
    web:
      type: Site
      capabilities:
        metadata:
          properties:
            # These go on every object and pod, and make the selectors.
            labels:
              app.kubernetes.io/name: web
        page:
          properties:
            data:
              index.html: { get_input: greeting }
        deployment:
          properties:
            spec:
              replicas: { get_input: replicas }
              template:
                spec:
                  containers:
                  - name: web
                    image: { get_input: image }
                    command: [ httpd, -f, -p, "8080", -h, /www ]
                    volumeMounts:
                    - { name: page, mountPath: /www }
                  volumes:
                  - name: page
                    configMap: { name: web-page }
        service:
          properties:
            spec:
              ports:
              - { name: http, port: 80, targetPort: 8080 }

  outputs:
    # It appears once the cluster has given the Service an address.
    url:
      type: string
      value: { concat: [ "http://", { get_attribute: [ web, service, clusterIP ] } ] }
