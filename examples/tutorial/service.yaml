# A web server whose page has a greeting and a sign. docs/tutorial.md takes it through its life.
tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: shop
  puccini.scriptlet.import:shop.sign: sign.js

imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
- { file: profiles/orchestration/1.0/profile.yaml, namespace_prefix: o11n }

node_types:
  Page:
    derived_from: tosca.nodes.Root
    attributes:
      sign: { type: string, default: open }
    capabilities:
      content: k8s:ConfigMap
    # Each interface is a step toward the mode of the same name.
    interfaces:
      normal: { type: o11n:Scriptlet }
      closed: { type: o11n:Scriptlet }
  Server:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      deployment: k8s:Deployment
      service: k8s:ClusterIP

topology_template:
  inputs:
    greeting: { type: string, default: Hello }
    image: { type: string, default: "busybox:1" }
    replicas:
      type: integer
      default: 1
      constraints:
      - in_range: [ 0, 10 ]

  node_templates:
    page:
      type: Page
      capabilities:
        content:
          properties:
            data:
              index.html: { concat: [ { get_input: greeting }, ", we are ", { get_attribute: [ SELF, sign ] }, "." ] }
      interfaces:
        normal:
          inputs: { scriptlet: shop.sign, arguments: { text: open } }
        closed:
          inputs: { scriptlet: shop.sign, arguments: { text: closed } }

    server:
      type: Server
      requirements:
      - dependency: page
      capabilities:
        metadata:
          properties:
            labels: { app: shop }
        deployment:
          properties:
            spec:
              replicas: { get_input: replicas }
              template:
                spec:
                  terminationGracePeriodSeconds: 1
                  containers:
                  - name: web
                    image: { get_input: image }
                    command: [ httpd, -f, -p, "8080", -h, /www ]
                    volumeMounts:
                    - { name: page, mountPath: /www }
                  volumes:
                  - { name: page, configMap: { name: page-content } }
        service:
          properties:
            spec:
              ports:
              - { port: 80, targetPort: 8080 }

  outputs:
    url:
      type: string
      value: { concat: [ "http://", { get_attribute: [ server, service, clusterIP ] } ] }
    sign:
      type: string
      value: { get_attribute: [ page, sign ] }
