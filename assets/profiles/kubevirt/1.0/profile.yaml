# Virtual machines, on a cluster that has KubeVirt.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubevirt

metadata:
  calaf.profile: own

imports:
- file: types.yaml
- file: artifacts.yaml
