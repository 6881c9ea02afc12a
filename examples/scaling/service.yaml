tosca_definitions_version: tosca_2_0

description: >-
  A cache in shards, and a router that is told the address of each. Raising the input "shards" adds
  shard-2, shard-3 and so on, and lowering it removes only the last.

metadata:
  template_name: scaling

imports:
- { profile: "cloud.puccini.kubernetes:1.0", namespace: k8s }
- { profile: "org.oasis-open.tosca.simple:2.0", namespace: tosca }

data_types:
  Memory:
    derived_from: scalar
    data_type: integer
    units: { B: 1 }
    prefixes: { "": 1, Ki: 1024, Mi: 1048576, Gi: 1073741824 }

node_types:
  Shard:
    derived_from: tosca:Root
    properties:
      memory:
        type: Memory
        validation: { $greater_or_equal: [ $value, 16 MiB ] }
    capabilities:
      metadata: k8s:Metadata
      deployment: k8s:Deployment
      service: k8s:ClusterIP

  Router:
    capabilities:
      metadata: k8s:Metadata
      config: k8s:ConfigMap
    requirements:
    # DependsOn makes the router wait until each shard is ready.
    - shard:
        capability: tosca:Node
        node: Shard
        relationship: tosca:DependsOn

service_template:
  inputs:
    shards:
      description: How many shards there are.
      type: integer
      default: 2
      validation:
        $and:
        - $greater_or_equal: [ $value, 1 ]
        - $less_or_equal: [ $value, 8 ]
    memory:
      description: The memory of each shard.
      type: Memory
      default: 64 MiB

  node_templates:
    shard:
      type: Shard
      count: { $get_input: shards }
      properties:
        memory: { $get_input: memory }
      capabilities:
        metadata:
          properties:
            labels:
              app: { $concat: [ shard-, $node_index ] }
        deployment:
          properties:
            spec:
              template:
                spec:
                  containers:
                  - name: cache
                    image: docker.io/library/memcached:1.6
                    resources:
                      limits:
                        # The number of a scalar, in its canonical unit.
                        memory: { $token: [ { $get_property: [ SELF, memory ] }, " ", 0 ] }
        service:
          properties:
            spec:
              ports:
              - { name: cache, port: 11211 }

    router:
      type: Router
      requirements:
      - shard:
          count: { $get_input: shards }
      capabilities:
        config:
          properties:
            data:
              shards: { $join: [ { $get_attribute: [ SELF, RELATIONSHIP, shard, ALL, TARGET, CAPABILITY, service, clusterIP ] }, "," ] }

  outputs:
    total-memory:
      value: { $product: [ { $get_input: memory }, { $get_input: shards } ] }
    addresses:
      value: { $get_attribute: [ shard, ALL, CAPABILITY, service, clusterIP ] }
