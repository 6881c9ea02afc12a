# Two nodes: a web server, and a proxy in front of it. Try it with: calaf sandbox examples/hello
tosca_definitions_version: tosca_simple_yaml_1_3

imports:
# Built in. Every kind of Kubernetes object is one of its capability types.
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }

node_types:
  # A node gathers the objects that belong together. Each is named NODE-CAPABILITY.
  Site:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      page: k8s:ConfigMap
      deployment: k8s:Deployment
      service: k8s:ClusterIP
  Proxy:
    derived_from: tosca.nodes.Root
    capabilities:
      metadata: k8s:Metadata
      deployment: k8s:Deployment
      service: k8s:LoadBalancer

topology_template:
  inputs:
    greeting: { type: string, default: "Hello, world" }
    image: { type: string, default: "busybox:1.37" }
    replicas:
      type: integer
      default: 2
      constraints:
      - in_range: [ 1, 10 ]

  node_templates:
    site:
      type: Site
      capabilities:
        metadata:
          properties:
            # These go on every object and pod of the node, and make its selectors.
            labels: { app.kubernetes.io/name: hello-site }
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
                  - name: httpd
                    image: { get_input: image }
                    command: [ httpd, -f, -p, "8080", -h, /www ]
                    volumeMounts:
                    - { name: page, mountPath: /www }
                  volumes:
                  - { name: page, configMap: { name: site-page } }
        service:
          properties:
            spec:
              ports:
              - { name: http, port: 80, targetPort: 8080 }

    proxy:
      type: Proxy
      requirements:
      # The proxy is created only once the site is ready.
      - dependency: site
      capabilities:
        metadata:
          properties:
            labels: { app.kubernetes.io/name: hello-proxy }
        deployment:
          properties:
            spec:
              template:
                spec:
                  containers:
                  - name: relay
                    image: { get_input: image }
                    command: [ nc, -lk, -p, "8080", -e, nc, $(SITE), "80" ]
                    env:
                    # The cluster chooses this address. Calaf waits for it, and passes it on.
                    - { name: SITE, value: { get_attribute: [ site, service, clusterIP ] } }
        service:
          properties:
            spec:
              ports:
              - { name: http, port: 80, targetPort: 8080 }

  outputs:
    greeting:
      type: string
      value: { get_input: greeting }
    # It appears once the load balancer has an address.
    url:
      type: string
      value: { concat: [ "http://", { get_attribute: [ proxy, service, status, loadBalancer, ingress, 0, ip ] } ] }
