tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubevirt

artifact_types:

  # get_artifact gives the file's text, with each key of variables replaced by its value.
  CloudConfig:
    properties:
      variables: { type: map, entry_schema: string, required: false }
      base64: { type: boolean, default: false }
