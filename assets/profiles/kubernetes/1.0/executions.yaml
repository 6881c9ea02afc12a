tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

imports:
- file: capabilities.yaml
- { file: ../../orchestration/1.0/profile.yaml, namespace_prefix: o11n }

interface_types:

  Command:
    derived_from: o11n:Execution
    inputs:
      command: { type: list, entry_schema: string, constraints: [ { min_length: 1 } ] }
      artifacts: { type: list, entry_schema: string, required: false }

  ContainerCommand:
    derived_from: Command
    inputs:
      selector: { type: LabelSelector, required: false }
      pods: { type: string, default: all, required: false, constraints: [ { valid_values: [ all, any ] } ] }
      container: { type: string, required: false }

  SSHCommand:
    derived_from: Command
    inputs:
      host: { type: string }
      username: { type: string }
      key: { type: string }
