tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.turandot.orchestration

data_types:

  FilePermissions:
    derived_from: integer
    constraints:
    - in_range: [ 0, 511 ]

  ExecutionRequirements: {}

  ProvisioningProfile:
    properties:
      name: { type: string }
      variables: { type: map, entry_schema: string, required: false }

interface_types:

  Execution:
    inputs:
      mode: { type: string, required: false }
      requirements: { type: ExecutionRequirements, required: false }

  Scriptlet:
    derived_from: Execution
    inputs:
      scriptlet: { type: string }
      arguments: { type: map, entry_schema: string, required: false }

artifact_types:

  Deployable:
    properties:
      permissions: { type: FilePermissions, required: false }

  Executable:
    derived_from: Deployable
    properties:
      permissions: { type: FilePermissions, default: 0o755, required: false }

  Key:
    properties:
      generate: { type: boolean, default: false }

policy_types:

  Provisioning:
    properties:
      sites: { type: list, entry_schema: string, required: false }
      profile: { type: ProvisioningProfile, required: false }
      substitutable: { type: boolean, default: true }
      substitutionInputs: { type: map, entry_schema: string, required: false }
      instantiable: { type: boolean, default: true }
      virtualizable: { type: boolean, default: true }
