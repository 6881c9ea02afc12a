# Three web servers that are configured after they start, and that can be drained, probed and backed up.
#
#   calaf service deploy web --directory examples/modes
#   calaf service mode web drain
#   calaf service describe web
tosca_definitions_version: tosca_simple_yaml_1_3

metadata:
  template_name: modes

imports:
- { file: profiles/kubernetes/1.0/profile.yaml, namespace_prefix: k8s }
- { file: profiles/orchestration/1.0/profile.yaml, namespace_prefix: o11n }

node_types:
  Web:
    capabilities:
      metadata: k8s:Metadata
      deployment: k8s:Deployment
      service: k8s:ClusterIP
    # Each interface is one step toward the mode that its name starts with.
    interfaces:
      normal: { type: k8s:ContainerCommand }
      drain: { type: k8s:ContainerCommand }
      probe: { type: k8s:JobCommand }
      backup: { type: k8s:ContainerCommand }

topology_template:
  inputs:
    image: { type: string, default: "busybox:1" }
    greeting: { type: string, default: hello }
    # Mode backup fails, and says why, until this names a folder that exists.
    backup-folder: { type: string, default: /backups }

  node_templates:
    web:
      type: Web
      capabilities:
        metadata:
          properties:
            labels: { app: web }
        deployment:
          properties:
            spec:
              replicas: 3
              template:
                spec:
                  terminationGracePeriodSeconds: 1
                  containers:
                  - name: web
                    image: { get_input: image }
                    command: [ sh, -c, "mkdir -p /tmp/www && exec httpd -f -p 8080 -h /tmp/www" ]
        service:
          properties:
            spec:
              ports:
              - { port: 80, targetPort: 8080 }
      interfaces:
        # Runs once in each pod, a replacement included.
        normal:
          inputs:
            command: [ /tmp/page.sh, $$mode, { get_input: greeting } ]
            artifacts: [ page ]
        drain:
          inputs:
            command: [ /tmp/page.sh, $$mode, closed for maintenance ]
            artifacts: [ page ]
        # Runs in a Job of its own, and answers with a value for the output "page".
        probe:
          inputs:
            image: { get_input: image }
            command: [ /probe.sh, { get_attribute: [ SELF, service, clusterIP ] } ]
            artifacts: [ probe ]
            timeout: 2 m
        backup:
          inputs:
            pods: any
            command: [ tar, -cf, { concat: [ { get_input: backup-folder }, /www.tar ] }, -C, /tmp, www ]
            retries: 2
      artifacts:
        page: { type: o11n:Executable, file: scripts/page.sh, deploy_path: /tmp/page.sh }
        probe: { type: o11n:Executable, file: scripts/probe.sh, deploy_path: /probe.sh }

  outputs:
    page: { type: string, value: not probed yet }
