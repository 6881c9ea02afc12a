# Code generated from Kubernetes 1.34. DO NOT EDIT.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

imports:
- file: data.yaml

capability_types:

  APIService:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apiregistration.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: APIServiceSpec, required: false }
    attributes:
      status: { type: APIServiceStatus }

  Binding:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      target: { type: ObjectReference }
    attributes:
      status: { type: JSON }

  CSIDriver:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: CSIDriverSpec }
    attributes:
      status: { type: JSON }

  CSINode:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: CSINodeSpec }
    attributes:
      status: { type: JSON }

  CSIStorageCapacity:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
    properties:
      capacity: { type: Quantity, required: false }
      maximumVolumeSize: { type: Quantity, required: false }
      nodeTopology: { type: LabelSelector, required: false }
      storageClassName: { type: string }
    attributes:
      status: { type: JSON }

  CertificateSigningRequest:
    derived_from: Resource
    metadata:
      turandot.apiVersion: certificates.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: CertificateSigningRequestSpec }
    attributes:
      status: { type: CertificateSigningRequestStatus }

  ClusterRole:
    derived_from: Resource
    metadata:
      turandot.apiVersion: rbac.authorization.k8s.io/v1
      turandot.scope: Cluster
    properties:
      aggregationRule: { type: AggregationRule, required: false }
      rules: { type: list, entry_schema: PolicyRule, required: false }
    attributes:
      status: { type: JSON }

  ClusterRoleBinding:
    derived_from: Resource
    metadata:
      turandot.apiVersion: rbac.authorization.k8s.io/v1
      turandot.scope: Cluster
    properties:
      roleRef: { type: RoleRef }
      subjects: { type: list, entry_schema: Subject, required: false }
    attributes:
      status: { type: JSON }

  ConfigMap:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      binaryData: { type: map, entry_schema: string, required: false }
      data: { type: map, entry_schema: string, required: false }
      immutable: { type: boolean, required: false }
    attributes:
      status: { type: JSON }

  ControllerRevision:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apps/v1
    properties:
      data: { type: RawExtension, required: false }
      revision: { type: integer }
    attributes:
      status: { type: JSON }

  CronJob:
    derived_from: Resource
    metadata:
      turandot.apiVersion: batch/v1
      turandot.pods: spec.jobTemplate.spec.template.metadata
    properties:
      spec: { type: CronJobSpec, required: false }
    attributes:
      status: { type: CronJobStatus }

  CustomResourceDefinition:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apiextensions.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: CustomResourceDefinitionSpec }
    attributes:
      status: { type: CustomResourceDefinitionStatus }

  DaemonSet:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apps/v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector.matchLabels
    properties:
      spec: { type: DaemonSetSpec, required: false }
    attributes:
      status: { type: DaemonSetStatus }

  Deployment:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apps/v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector.matchLabels
    properties:
      spec: { type: DeploymentSpec, required: false }
    attributes:
      status: { type: DeploymentStatus }

  DeviceClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: resource.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: DeviceClassSpec }
    attributes:
      status: { type: JSON }

  EndpointSlice:
    derived_from: Resource
    metadata:
      turandot.apiVersion: discovery.k8s.io/v1
    properties:
      addressType: { type: string, constraints: [ { valid_values: [ FQDN, IPv4, IPv6 ] } ] }
      endpoints: { type: list, entry_schema: Endpoint }
      ports: { type: list, entry_schema: DiscoveryEndpointPort, required: false }
    attributes:
      status: { type: JSON }

  Endpoints:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      subsets: { type: list, entry_schema: EndpointSubset, required: false }
    attributes:
      status: { type: JSON }

  Event:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      action: { type: string, required: false }
      count: { type: integer, required: false }
      eventTime: { type: string, required: false }
      firstTimestamp: { type: string, required: false }
      involvedObject: { type: ObjectReference }
      lastTimestamp: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      related: { type: ObjectReference, required: false }
      reportingComponent: { type: string, required: false }
      reportingInstance: { type: string, required: false }
      series: { type: EventSeries, required: false }
      source: { type: EventSource, required: false }
      type: { type: string, required: false }
    attributes:
      status: { type: JSON }

  EventsEvent:
    derived_from: Resource
    metadata:
      turandot.apiVersion: events.k8s.io/v1
      turandot.kind: Event
    properties:
      action: { type: string, required: false }
      deprecatedCount: { type: integer, required: false }
      deprecatedFirstTimestamp: { type: string, required: false }
      deprecatedLastTimestamp: { type: string, required: false }
      deprecatedSource: { type: EventSource, required: false }
      eventTime: { type: string }
      note: { type: string, required: false }
      reason: { type: string, required: false }
      regarding: { type: ObjectReference, required: false }
      related: { type: ObjectReference, required: false }
      reportingController: { type: string, required: false }
      reportingInstance: { type: string, required: false }
      series: { type: EventsEventSeries, required: false }
      type: { type: string, required: false }
    attributes:
      status: { type: JSON }

  FlowSchema:
    derived_from: Resource
    metadata:
      turandot.apiVersion: flowcontrol.apiserver.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: FlowSchemaSpec, required: false }
    attributes:
      status: { type: FlowSchemaStatus }

  HorizontalPodAutoscaler:
    derived_from: Resource
    metadata:
      turandot.apiVersion: autoscaling/v2
    properties:
      spec: { type: HorizontalPodAutoscalerSpec, required: false }
    attributes:
      status: { type: HorizontalPodAutoscalerStatus }

  IPAddress:
    derived_from: Resource
    metadata:
      turandot.apiVersion: networking.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: IPAddressSpec, required: false }
    attributes:
      status: { type: JSON }

  Ingress:
    derived_from: Resource
    metadata:
      turandot.apiVersion: networking.k8s.io/v1
    properties:
      spec: { type: IngressSpec, required: false }
    attributes:
      status: { type: IngressStatus }

  IngressClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: networking.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: IngressClassSpec, required: false }
    attributes:
      status: { type: JSON }

  Job:
    derived_from: Resource
    metadata:
      turandot.apiVersion: batch/v1
      turandot.pods: spec.template.metadata
    properties:
      spec: { type: JobSpec, required: false }
    attributes:
      status: { type: JobStatus }

  KNode:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.kind: Node
      turandot.scope: Cluster
    properties:
      spec: { type: NodeSpec, required: false }
    attributes:
      status: { type: NodeStatus }

  Lease:
    derived_from: Resource
    metadata:
      turandot.apiVersion: coordination.k8s.io/v1
    properties:
      spec: { type: LeaseSpec, required: false }
    attributes:
      status: { type: JSON }

  LimitRange:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      spec: { type: LimitRangeSpec, required: false }
    attributes:
      status: { type: JSON }

  LocalSubjectAccessReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authorization.k8s.io/v1
    properties:
      spec: { type: SubjectAccessReviewSpec }
    attributes:
      status: { type: SubjectAccessReviewStatus }

  MutatingWebhookConfiguration:
    derived_from: Resource
    metadata:
      turandot.apiVersion: admissionregistration.k8s.io/v1
      turandot.scope: Cluster
    properties:
      webhooks: { type: list, entry_schema: MutatingWebhook, required: false }
    attributes:
      status: { type: JSON }

  Namespace:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.scope: Cluster
    properties:
      spec: { type: NamespaceSpec, required: false }
    attributes:
      status: { type: NamespaceStatus }

  NetworkPolicy:
    derived_from: Resource
    metadata:
      turandot.apiVersion: networking.k8s.io/v1
    properties:
      spec: { type: NetworkPolicySpec, required: false }
    attributes:
      status: { type: JSON }

  PersistentVolume:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.scope: Cluster
    properties:
      spec: { type: PersistentVolumeSpec, required: false }
    attributes:
      status: { type: PersistentVolumeStatus }

  PersistentVolumeClaim:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      spec: { type: PersistentVolumeClaimSpec, required: false }
    attributes:
      status: { type: PersistentVolumeClaimStatus }

  Pod:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.pods: metadata
    properties:
      spec: { type: PodSpec, required: false }
    attributes:
      status: { type: PodStatus }

  PodDisruptionBudget:
    derived_from: Resource
    metadata:
      turandot.apiVersion: policy/v1
    properties:
      spec: { type: PodDisruptionBudgetSpec, required: false }
    attributes:
      status: { type: PodDisruptionBudgetStatus }

  PodTemplate:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      template: { type: PodTemplateSpec, required: false }
    attributes:
      status: { type: JSON }

  PriorityClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: scheduling.k8s.io/v1
      turandot.scope: Cluster
    properties:
      description: { type: string, required: false }
      globalDefault: { type: boolean, required: false }
      preemptionPolicy: { type: string, constraints: [ { valid_values: [ Never, PreemptLowerPriority ] } ], required: false }
      value: { type: integer }
    attributes:
      status: { type: JSON }

  PriorityLevelConfiguration:
    derived_from: Resource
    metadata:
      turandot.apiVersion: flowcontrol.apiserver.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: PriorityLevelConfigurationSpec, required: false }
    attributes:
      status: { type: PriorityLevelConfigurationStatus }

  ReplicaSet:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apps/v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector.matchLabels
    properties:
      spec: { type: ReplicaSetSpec, required: false }
    attributes:
      status: { type: ReplicaSetStatus }

  ReplicationController:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector
    properties:
      spec: { type: ReplicationControllerSpec, required: false }
    attributes:
      status: { type: ReplicationControllerStatus }

  ResourceClaim:
    derived_from: Resource
    metadata:
      turandot.apiVersion: resource.k8s.io/v1
    properties:
      spec: { type: ResourceClaimSpec }
    attributes:
      status: { type: ResourceClaimStatus }

  ResourceClaimTemplate:
    derived_from: Resource
    metadata:
      turandot.apiVersion: resource.k8s.io/v1
    properties:
      spec: { type: ResourceClaimTemplateSpec }
    attributes:
      status: { type: JSON }

  ResourceQuota:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      spec: { type: ResourceQuotaSpec, required: false }
    attributes:
      status: { type: ResourceQuotaStatus }

  ResourceSlice:
    derived_from: Resource
    metadata:
      turandot.apiVersion: resource.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: ResourceSliceSpec }
    attributes:
      status: { type: JSON }

  Role:
    derived_from: Resource
    metadata:
      turandot.apiVersion: rbac.authorization.k8s.io/v1
    properties:
      rules: { type: list, entry_schema: PolicyRule, required: false }
    attributes:
      status: { type: JSON }

  RoleBinding:
    derived_from: Resource
    metadata:
      turandot.apiVersion: rbac.authorization.k8s.io/v1
    properties:
      roleRef: { type: RoleRef }
      subjects: { type: list, entry_schema: Subject, required: false }
    attributes:
      status: { type: JSON }

  RuntimeClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: node.k8s.io/v1
      turandot.scope: Cluster
    properties:
      handler: { type: string }
      overhead: { type: Overhead, required: false }
      scheduling: { type: Scheduling, required: false }
    attributes:
      status: { type: JSON }

  Secret:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      data: { type: map, entry_schema: string, required: false }
      immutable: { type: boolean, required: false }
      stringData: { type: map, entry_schema: string, required: false }
      type: { type: string, required: false }
    attributes:
      status: { type: JSON }

  SelfSubjectAccessReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authorization.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: SelfSubjectAccessReviewSpec }
    attributes:
      status: { type: SubjectAccessReviewStatus }

  SelfSubjectReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authentication.k8s.io/v1
      turandot.scope: Cluster
    attributes:
      status: { type: SelfSubjectReviewStatus }

  SelfSubjectRulesReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authorization.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: SelfSubjectRulesReviewSpec }
    attributes:
      status: { type: SubjectRulesReviewStatus }

  Service:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
      turandot.mapping.clusterIP: spec.clusterIP
      turandot.mapping.ingress: status.loadBalancer.ingress
      turandot.selector: spec.selector
    properties:
      spec: { type: ServiceSpec, required: false }
    attributes:
      clusterIP: { type: string }
      ingress: { type: list, entry_schema: LoadBalancerIngress }
      status: { type: ServiceStatus }

  ServiceAccount:
    derived_from: Resource
    metadata:
      turandot.apiVersion: v1
    properties:
      automountServiceAccountToken: { type: boolean, required: false }
      imagePullSecrets: { type: list, entry_schema: LocalObjectReference, required: false }
      secrets: { type: list, entry_schema: ObjectReference, required: false }
    attributes:
      status: { type: JSON }

  ServiceCIDR:
    derived_from: Resource
    metadata:
      turandot.apiVersion: networking.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: ServiceCIDRSpec, required: false }
    attributes:
      status: { type: ServiceCIDRStatus }

  StatefulSet:
    derived_from: Resource
    metadata:
      turandot.apiVersion: apps/v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector.matchLabels
    properties:
      spec: { type: StatefulSetSpec, required: false }
    attributes:
      status: { type: StatefulSetStatus }

  StorageClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
      turandot.scope: Cluster
    properties:
      allowVolumeExpansion: { type: boolean, required: false }
      allowedTopologies: { type: list, entry_schema: TopologySelectorTerm, required: false }
      mountOptions: { type: list, entry_schema: string, required: false }
      parameters: { type: map, entry_schema: string, required: false }
      provisioner: { type: string }
      reclaimPolicy: { type: string, constraints: [ { valid_values: [ Delete, Recycle, Retain ] } ], required: false }
      volumeBindingMode: { type: string, constraints: [ { valid_values: [ Immediate, WaitForFirstConsumer ] } ], required: false }
    attributes:
      status: { type: JSON }

  SubjectAccessReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authorization.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: SubjectAccessReviewSpec }
    attributes:
      status: { type: SubjectAccessReviewStatus }

  TokenReview:
    derived_from: Resource
    metadata:
      turandot.apiVersion: authentication.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: TokenReviewSpec }
    attributes:
      status: { type: TokenReviewStatus }

  ValidatingAdmissionPolicy:
    derived_from: Resource
    metadata:
      turandot.apiVersion: admissionregistration.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: ValidatingAdmissionPolicySpec, required: false }
    attributes:
      status: { type: ValidatingAdmissionPolicyStatus }

  ValidatingAdmissionPolicyBinding:
    derived_from: Resource
    metadata:
      turandot.apiVersion: admissionregistration.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: ValidatingAdmissionPolicyBindingSpec, required: false }
    attributes:
      status: { type: JSON }

  ValidatingWebhookConfiguration:
    derived_from: Resource
    metadata:
      turandot.apiVersion: admissionregistration.k8s.io/v1
      turandot.scope: Cluster
    properties:
      webhooks: { type: list, entry_schema: ValidatingWebhook, required: false }
    attributes:
      status: { type: JSON }

  VolumeAttachment:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
      turandot.scope: Cluster
    properties:
      spec: { type: VolumeAttachmentSpec }
    attributes:
      status: { type: VolumeAttachmentStatus }

  VolumeAttributesClass:
    derived_from: Resource
    metadata:
      turandot.apiVersion: storage.k8s.io/v1
      turandot.scope: Cluster
    properties:
      driverName: { type: string }
      parameters: { type: map, entry_schema: string, required: false }
    attributes:
      status: { type: JSON }
