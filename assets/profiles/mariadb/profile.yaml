# A database, on a cluster that has the operator for mariadb.persistentsys.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.mariadb

metadata:
  calaf.profile: own

imports:
- { file: ../kubernetes/1.0/base.yaml, namespace_prefix: k8s }

capability_types:

  Connectable: {}

  DB:
    derived_from: Connectable
    metadata:
      turandot.apiVersion: mariadb.persistentsys/v1alpha1
      turandot.kind: MariaDB
      turandot.move.database: database->spec.database
      turandot.move.username: username->spec.username
      turandot.move.password: password->spec.password
      turandot.move.rootpwd: rootpwd->spec.rootpwd
      turandot.move.image: image->spec.image
      turandot.move.size: size->spec.size
      turandot.mapping.status: status
      turandot.mapping.nodes: status.nodes
    properties:
      database: { type: string }
      username: { type: string }
      password: { type: string }
      rootpwd: { type: string }
      image: { type: string, default: "mariadb/server:10.3" }
      size: { type: "k8s:Count", default: 1 }
      metadataNamePostfix: { type: string, required: false }
      metadata: { type: "k8s:ObjectMeta", required: false }
    attributes:
      status: { type: "k8s:JSON" }
      nodes: { type: list, entry_schema: string }

node_types:

  DB:
    capabilities:
      metadata: k8s:Metadata
      db: DB
