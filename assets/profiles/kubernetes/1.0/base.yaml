# What the generated types build on.
#
# A data type marked turandot.plain takes its value as a manifest writes it. Its properties are the wrapped
# form, which Calaf accepts too, and which is the only form that Puccini's own tools accept.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

metadata:
  puccini.scriptlet.import:tosca.converter.any: js/convert-any.js
  puccini.scriptlet.import:tosca.converter.percent: js/convert-percent.js
  puccini.scriptlet.import:kubernetes.converter.amount: js/convert-amount.js
  puccini.scriptlet.import:kubernetes.converter.int-or-string: js/convert-int-or-string.js
  puccini.scriptlet.import:kubernetes.converter.port: js/convert-port.js
  puccini.scriptlet.import:kubernetes.converter.quantity: js/convert-quantity.js
  puccini.scriptlet.import:kubernetes.converter.utilization: js/convert-utilization.js
  puccini.scriptlet.import:kubernetes.lib.values: js/values.js
  puccini.scriptlet.import:kubernetes.lib.objects: js/objects.js
  puccini.scriptlet.import:kubernetes.lib.selectors: js/selectors.js
  puccini.scriptlet.import:kubernetes.resources.get: js/resources-get.js

capability_types:

  # The parent of every capability that yields an object.
  Resource:
    metadata:
      turandot.mapping.status: status
    properties:
      # Replaces the capability's name at the end of the object's name. An empty one drops it.
      metadataNamePostfix: { type: string, required: false }
      # Laid over the node's Metadata, for this object alone. A name here is the whole name.
      metadata: { type: ObjectMeta, required: false }

  # Shared by all of the node's objects. A node may have one.
  Metadata:
    metadata:
      turandot.shared: metadata
      turandot.warning.generateName: generateName has no effect, since an object needs a fixed name to be updated; use name
    properties:
      name: { type: string, required: false }
      generateName: { type: string, required: false }
      namespace: { type: string, required: false }
      labels: { type: map, entry_schema: string, required: false }
      annotations: { type: map, entry_schema: string, required: false }
      finalizers: { type: list, entry_schema: string, required: false }
      ownerReferences: { type: list, entry_schema: OwnerReference, required: false }

data_types:

  ObjectMeta:
    properties:
      name: { type: string, required: false }
      namespace: { type: string, required: false }
      labels: { type: map, entry_schema: string, required: false }
      annotations: { type: map, entry_schema: string, required: false }
      finalizers: { type: list, entry_schema: string, required: false }
      ownerReferences: { type: list, entry_schema: OwnerReference, required: false }

  OwnerReference:
    properties:
      apiVersion: { type: string }
      kind: { type: string }
      name: { type: string }
      uid: { type: string }
      controller: { type: boolean, required: false }
      blockOwnerDeletion: { type: boolean, required: false }

  # Any value, taken exactly as it is written.
  JSON:
    metadata:
      puccini.data-type:turandot.plain: 'true'

  RawExtension:
    metadata:
      puccini.data-type:turandot.plain: 'true'

  FieldsV1:
    metadata:
      puccini.data-type:turandot.plain: 'true'

  # Any value. A map whose only key is one of these properties stands for what is inside it.
  Any:
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: tosca.converter.any
    properties:
      string: { type: string, required: false }
      integer: { type: integer, required: false }
      float: { type: float, required: false }
      boolean: { type: boolean, required: false }
      list: { type: list, entry_schema: Any, required: false }
      map: { type: map, entry_schema: Any, required: false }

  IntOrString:
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: kubernetes.converter.int-or-string
    properties:
      integer: { type: integer, required: false }
      string: { type: string, required: false }

  # 8080 or http
  PortOrServiceName:
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: kubernetes.converter.port
    properties:
      port: { type: Port, required: false }
      name: { type: string, required: false }

  # 1 or 25%
  Amount:
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: kubernetes.converter.amount
    properties:
      count: { type: Count, required: false }
      factor: { type: Factor, required: false }

  # 1, 0.5, 500m or 64Mi
  Quantity:
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: kubernetes.converter.quantity
    properties:
      string: { type: string, required: false }
      integer: { type: integer, required: false }
      float: { type: float, required: false }

  # A whole percentage, such as 80. A fraction, such as 0.8, becomes one.
  Utilization:
    derived_from: float
    metadata:
      puccini.data-type:turandot.plain: 'true'
      puccini.converter: kubernetes.converter.utilization

  # 0.25 becomes "25%".
  Factor:
    derived_from: float
    metadata:
      puccini.converter: tosca.converter.percent
    constraints:
    - in_range: [ 0.0, 1.0 ]

  Count:
    derived_from: integer
    constraints:
    - greater_or_equal: 0

  Port:
    derived_from: integer
    constraints:
    - in_range: [ 1, 65535 ]

  FileMode:
    derived_from: integer
    constraints:
    - in_range: [ 0, 511 ]

  IPAddress:
    derived_from: string
    constraints:
    - pattern: '^(\d{1,3}(\.\d{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)$'

  IPSubnet:
    derived_from: string
    constraints:
    - pattern: '^(\d{1,3}(\.\d{1,3}){3}|[0-9A-Fa-f]*:[0-9A-Fa-f:.]+)/\d{1,3}$'

  IPFamily:
    derived_from: string
    constraints:
    - valid_values: [ IPv4, IPv6 ]

  Hostname:
    derived_from: string
    constraints:
    - max_length: 253
    - pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$'

  ServiceName:
    derived_from: string
    constraints:
    - max_length: 63
    - pattern: '^[a-z0-9]([-a-z0-9]*[a-z0-9])?$'

  StringList:
    derived_from: list
    entry_schema: string
