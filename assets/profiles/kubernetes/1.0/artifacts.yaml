tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

artifact_types:

  Registry:
    properties:
      name: { type: string }
      registry: { type: string, default: default }

  ContainerImage:
    derived_from: Registry
    file_ext: [ tar, tar.gz, tgz ]

  Manifest:
    file_ext: [ yaml, yml, json ]
