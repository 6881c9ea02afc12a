# What the two templates agree on.
tosca_definitions_version: tosca_simple_yaml_1_3
namespace: example.telemetry

node_types:
  Collector:
    description: Abstract. A template in the catalog says how to run one.
    derived_from: tosca.nodes.Root
    properties:
      workers: { type: integer }
    attributes:
      endpoint: { type: string }
