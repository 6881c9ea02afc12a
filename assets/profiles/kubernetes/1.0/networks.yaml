# Multus: further networks for pods and virtual machines.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

imports:
- file: base.yaml

capability_types:

  NetworkAttachmentDefinition:
    derived_from: Resource
    metadata:
      turandot.apiVersion: k8s.cni.cncf.io/v1
      turandot.move: config->spec.config
      turandot.json: spec.config
    properties:
      # The configuration of any CNI plugin.
      config: { type: JSON, required: false }
    attributes:
      status: { type: JSON }

  BridgeNetworkAttachmentDefinition:
    derived_from: Resource
    metadata:
      turandot.apiVersion: k8s.cni.cncf.io/v1
      turandot.kind: NetworkAttachmentDefinition
      turandot.move: config->spec.config
      turandot.json: spec.config
    properties:
      config: { type: BridgeCNIConfig }
    attributes:
      status: { type: JSON }

data_types:

  CNIPluginConfig:
    properties:
      cniVersion: { type: string, default: 0.3.1 }
      name: { type: string, required: false }
      type: { type: string }
      args: { type: map, entry_schema: Any, required: false }
      capabilities: { type: map, entry_schema: boolean, required: false }
      ipMasq: { type: boolean, required: false }
      ipam: { type: CNIIPAM, required: false }
      dns: { type: CNIDNS, required: false }

  BridgeCNIConfig:
    derived_from: CNIPluginConfig
    properties:
      type: { type: string, default: bridge }
      bridge: { type: string, required: false }
      isGateway: { type: boolean, required: false }
      isDefaultGateway: { type: boolean, required: false }
      forceAddress: { type: boolean, required: false }
      hairpinMode: { type: boolean, required: false }
      promiscMode: { type: boolean, required: false }
      macspoofchk: { type: boolean, required: false }
      mtu: { type: Count, required: false }
      vlan: { type: Count, required: false }

  CNIIPAM:
    properties:
      type: { type: string }
      subnet: { type: IPSubnet, required: false }
      rangeStart: { type: IPAddress, required: false }
      rangeEnd: { type: IPAddress, required: false }
      gateway: { type: IPAddress, required: false }
      routes: { type: list, entry_schema: CNIIPAMRoute, required: false }

  CNIIPAMRoute:
    properties:
      dst: { type: IPSubnet }
      gw: { type: IPAddress, required: false }

  CNIDNS:
    properties:
      nameservers: { type: list, entry_schema: IPAddress, required: false }
      domain: { type: string, required: false }
      search: { type: list, entry_schema: string, required: false }
      options: { type: list, entry_schema: string, required: false }
