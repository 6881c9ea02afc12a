# Code generated from Kubernetes 1.34. DO NOT EDIT.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubernetes

imports:
- file: base.yaml

data_types:

  APIExtensionsServiceReference:
    properties:
      name: { type: string }
      namespace: { type: string }
      path: { type: string, required: false }
      port: { type: integer, required: false }

  APIServiceCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  APIServiceSpec:
    properties:
      caBundle: { type: string, required: false }
      group: { type: string, required: false }
      groupPriorityMinimum: { type: integer }
      insecureSkipTLSVerify: { type: boolean, required: false }
      service: { type: KubeAggregatorServiceReference, required: false }
      version: { type: string, required: false }
      versionPriority: { type: integer }

  APIServiceStatus:
    properties:
      conditions: { type: list, entry_schema: APIServiceCondition, required: false }

  AWSElasticBlockStoreVolumeSource:
    properties:
      fsType: { type: string, required: false }
      partition: { type: integer, required: false }
      readOnly: { type: boolean, required: false }
      volumeID: { type: string }

  AdmissionRegistrationServiceReference:
    properties:
      name: { type: string }
      namespace: { type: string }
      path: { type: string, required: false }
      port: { type: integer, required: false }

  AdmissionRegistrationWebhookClientConfig:
    properties:
      caBundle: { type: string, required: false }
      service: { type: AdmissionRegistrationServiceReference, required: false }
      url: { type: string, required: false }

  Affinity:
    properties:
      nodeAffinity: { type: NodeAffinity, required: false }
      podAffinity: { type: PodAffinity, required: false }
      podAntiAffinity: { type: PodAntiAffinity, required: false }

  AggregationRule:
    properties:
      clusterRoleSelectors: { type: list, entry_schema: LabelSelector, required: false }

  AllocatedDeviceStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }
      data: { type: RawExtension, required: false }
      device: { type: string }
      driver: { type: string }
      networkData: { type: NetworkDeviceData, required: false }
      pool: { type: string }
      shareID: { type: string, required: false }

  AllocationResult:
    properties:
      allocationTimestamp: { type: string, required: false }
      devices: { type: DeviceAllocationResult, required: false }
      nodeSelector: { type: NodeSelector, required: false }

  AppArmorProfile:
    properties:
      localhostProfile: { type: string, required: false }
      type: { type: string, constraints: [ { valid_values: [ Localhost, RuntimeDefault, Unconfined ] } ] }

  AttachedVolume:
    properties:
      devicePath: { type: string }
      name: { type: string }

  AuditAnnotation:
    properties:
      key: { type: string }
      valueExpression: { type: string }

  AzureDiskVolumeSource:
    properties:
      cachingMode: { type: string, constraints: [ { valid_values: [ None, ReadOnly, ReadWrite ] } ], required: false }
      diskName: { type: string }
      diskURI: { type: string }
      fsType: { type: string, required: false }
      kind: { type: string, constraints: [ { valid_values: [ Dedicated, Managed, Shared ] } ], required: false }
      readOnly: { type: boolean, required: false }

  AzureFilePersistentVolumeSource:
    properties:
      readOnly: { type: boolean, required: false }
      secretName: { type: string }
      secretNamespace: { type: string, required: false }
      shareName: { type: string }

  AzureFileVolumeSource:
    properties:
      readOnly: { type: boolean, required: false }
      secretName: { type: string }
      shareName: { type: string }

  CELDeviceSelector:
    properties:
      expression: { type: string }

  CSIDriverSpec:
    properties:
      attachRequired: { type: boolean, required: false }
      fsGroupPolicy: { type: string, required: false }
      nodeAllocatableUpdatePeriodSeconds: { type: integer, required: false }
      podInfoOnMount: { type: boolean, required: false }
      requiresRepublish: { type: boolean, required: false }
      seLinuxMount: { type: boolean, required: false }
      storageCapacity: { type: boolean, required: false }
      tokenRequests: { type: list, entry_schema: TokenRequest, required: false }
      volumeLifecycleModes: { type: list, entry_schema: string, required: false }

  CSINodeDriver:
    properties:
      allocatable: { type: VolumeNodeResources, required: false }
      name: { type: string }
      nodeID: { type: string }
      topologyKeys: { type: list, entry_schema: string, required: false }

  CSINodeSpec:
    properties:
      drivers: { type: list, entry_schema: CSINodeDriver }

  CSIPersistentVolumeSource:
    properties:
      controllerExpandSecretRef: { type: SecretReference, required: false }
      controllerPublishSecretRef: { type: SecretReference, required: false }
      driver: { type: string }
      fsType: { type: string, required: false }
      nodeExpandSecretRef: { type: SecretReference, required: false }
      nodePublishSecretRef: { type: SecretReference, required: false }
      nodeStageSecretRef: { type: SecretReference, required: false }
      readOnly: { type: boolean, required: false }
      volumeAttributes: { type: map, entry_schema: string, required: false }
      volumeHandle: { type: string }

  CSIVolumeSource:
    properties:
      driver: { type: string }
      fsType: { type: string, required: false }
      nodePublishSecretRef: { type: LocalObjectReference, required: false }
      readOnly: { type: boolean, required: false }
      volumeAttributes: { type: map, entry_schema: string, required: false }

  Capabilities:
    properties:
      add: { type: list, entry_schema: string, required: false }
      drop: { type: list, entry_schema: string, required: false }

  CapacityRequestPolicy:
    properties:
      default: { type: Quantity, required: false }
      validRange: { type: CapacityRequestPolicyRange, required: false }
      validValues: { type: list, entry_schema: Quantity, required: false }

  CapacityRequestPolicyRange:
    properties:
      max: { type: Quantity, required: false }
      min: { type: Quantity }
      step: { type: Quantity, required: false }

  CapacityRequirements:
    properties:
      requests: { type: map, entry_schema: Quantity, required: false }

  CephFSPersistentVolumeSource:
    properties:
      monitors: { type: list, entry_schema: string }
      path: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretFile: { type: string, required: false }
      secretRef: { type: SecretReference, required: false }
      user: { type: string, required: false }

  CephFSVolumeSource:
    properties:
      monitors: { type: list, entry_schema: string }
      path: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretFile: { type: string, required: false }
      secretRef: { type: LocalObjectReference, required: false }
      user: { type: string, required: false }

  CertificateSigningRequestCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      lastUpdateTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  CertificateSigningRequestSpec:
    properties:
      expirationSeconds: { type: integer, required: false }
      extra: { type: map, entry_schema: StringList, required: false }
      groups: { type: list, entry_schema: string, required: false }
      request: { type: string }
      signerName: { type: string }
      uid: { type: string, required: false }
      usages: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ any, "cert sign", "client auth", "code signing", "content commitment", "crl sign", "data encipherment", "decipher only", "digital signature", "email protection", "encipher only", "ipsec end system", "ipsec tunnel", "ipsec user", "key agreement", "key encipherment", "microsoft sgc", "netscape sgc", "ocsp signing", s/mime, "server auth", signing, timestamping ] } ] }, required: false }
      username: { type: string, required: false }

  CertificateSigningRequestStatus:
    properties:
      certificate: { type: string, required: false }
      conditions: { type: list, entry_schema: CertificateSigningRequestCondition, required: false }

  CinderPersistentVolumeSource:
    properties:
      fsType: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: SecretReference, required: false }
      volumeID: { type: string }

  CinderVolumeSource:
    properties:
      fsType: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference, required: false }
      volumeID: { type: string }

  ClientIPConfig:
    properties:
      timeoutSeconds: { type: integer, required: false }

  ClusterTrustBundleProjection:
    properties:
      labelSelector: { type: LabelSelector, required: false }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }
      path: { type: string }
      signerName: { type: string, required: false }

  Condition:
    properties:
      lastTransitionTime: { type: string }
      message: { type: string }
      observedGeneration: { type: integer, required: false }
      reason: { type: string }
      status: { type: string }
      type: { type: string }

  ConfigMapEnvSource:
    properties:
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  ConfigMapKeySelector:
    properties:
      key: { type: string }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  ConfigMapNodeConfigSource:
    properties:
      kubeletConfigKey: { type: string }
      name: { type: string }
      namespace: { type: string }
      resourceVersion: { type: string, required: false }
      uid: { type: string, required: false }

  ConfigMapProjection:
    properties:
      items: { type: list, entry_schema: KeyToPath, required: false }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  ConfigMapVolumeSource:
    properties:
      defaultMode: { type: integer, required: false }
      items: { type: list, entry_schema: KeyToPath, required: false }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  Container:
    properties:
      args: { type: list, entry_schema: string, required: false }
      command: { type: list, entry_schema: string, required: false }
      env: { type: list, entry_schema: EnvVar, required: false }
      envFrom: { type: list, entry_schema: EnvFromSource, required: false }
      image: { type: string, required: false }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      lifecycle: { type: Lifecycle, required: false }
      livenessProbe: { type: Probe, required: false }
      name: { type: string }
      ports: { type: list, entry_schema: ContainerPort, required: false }
      readinessProbe: { type: Probe, required: false }
      resizePolicy: { type: list, entry_schema: ContainerResizePolicy, required: false }
      resources: { type: ResourceRequirements, required: false }
      restartPolicy: { type: string, required: false }
      restartPolicyRules: { type: list, entry_schema: ContainerRestartRule, required: false }
      securityContext: { type: SecurityContext, required: false }
      startupProbe: { type: Probe, required: false }
      stdin: { type: boolean, required: false }
      stdinOnce: { type: boolean, required: false }
      terminationMessagePath: { type: string, required: false }
      terminationMessagePolicy: { type: string, constraints: [ { valid_values: [ FallbackToLogsOnError, File ] } ], required: false }
      tty: { type: boolean, required: false }
      volumeDevices: { type: list, entry_schema: VolumeDevice, required: false }
      volumeMounts: { type: list, entry_schema: VolumeMount, required: false }
      workingDir: { type: string, required: false }

  ContainerExtendedResourceRequest:
    properties:
      containerName: { type: string }
      requestName: { type: string }
      resourceName: { type: string }

  ContainerImage:
    properties:
      names: { type: list, entry_schema: string, required: false }
      sizeBytes: { type: integer, required: false }

  ContainerPort:
    properties:
      containerPort: { type: Port }
      hostIP: { type: string, required: false }
      hostPort: { type: integer, required: false }
      name: { type: string, required: false }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ], required: false }

  ContainerResizePolicy:
    properties:
      resourceName: { type: string }
      restartPolicy: { type: string }

  ContainerResourceMetricSource:
    properties:
      container: { type: string }
      name: { type: string }
      target: { type: MetricTarget }

  ContainerResourceMetricStatus:
    properties:
      container: { type: string }
      current: { type: MetricValueStatus }
      name: { type: string }

  ContainerRestartRule:
    properties:
      action: { type: string }
      exitCodes: { type: ContainerRestartRuleOnExitCodes, required: false }

  ContainerRestartRuleOnExitCodes:
    properties:
      operator: { type: string }
      values: { type: list, entry_schema: integer, required: false }

  ContainerState:
    properties:
      running: { type: ContainerStateRunning, required: false }
      terminated: { type: ContainerStateTerminated, required: false }
      waiting: { type: ContainerStateWaiting, required: false }

  ContainerStateRunning:
    properties:
      startedAt: { type: string, required: false }

  ContainerStateTerminated:
    properties:
      containerID: { type: string, required: false }
      exitCode: { type: integer }
      finishedAt: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      signal: { type: integer, required: false }
      startedAt: { type: string, required: false }

  ContainerStateWaiting:
    properties:
      message: { type: string, required: false }
      reason: { type: string, required: false }

  ContainerStatus:
    properties:
      allocatedResources: { type: map, entry_schema: Quantity, required: false }
      allocatedResourcesStatus: { type: list, entry_schema: ResourceStatus, required: false }
      containerID: { type: string, required: false }
      image: { type: string }
      imageID: { type: string }
      lastState: { type: ContainerState, required: false }
      name: { type: string }
      ready: { type: boolean }
      resources: { type: ResourceRequirements, required: false }
      restartCount: { type: integer }
      started: { type: boolean, required: false }
      state: { type: ContainerState, required: false }
      stopSignal: { type: string, constraints: [ { valid_values: [ SIGABRT, SIGALRM, SIGBUS, SIGCHLD, SIGCLD, SIGCONT, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGIO, SIGIOT, SIGKILL, SIGPIPE, SIGPOLL, SIGPROF, SIGPWR, SIGQUIT, SIGRTMAX, SIGRTMAX-1, SIGRTMAX-10, SIGRTMAX-11, SIGRTMAX-12, SIGRTMAX-13, SIGRTMAX-14, SIGRTMAX-2, SIGRTMAX-3, SIGRTMAX-4, SIGRTMAX-5, SIGRTMAX-6, SIGRTMAX-7, SIGRTMAX-8, SIGRTMAX-9, SIGRTMIN, "SIGRTMIN+1", "SIGRTMIN+10", "SIGRTMIN+11", "SIGRTMIN+12", "SIGRTMIN+13", "SIGRTMIN+14", "SIGRTMIN+15", "SIGRTMIN+2", "SIGRTMIN+3", "SIGRTMIN+4", "SIGRTMIN+5", "SIGRTMIN+6", "SIGRTMIN+7", "SIGRTMIN+8", "SIGRTMIN+9", SIGSEGV, SIGSTKFLT, SIGSTOP, SIGSYS, SIGTERM, SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGUSR1, SIGUSR2, SIGVTALRM, SIGWINCH, SIGXCPU, SIGXFSZ ] } ], required: false }
      user: { type: ContainerUser, required: false }
      volumeMounts: { type: list, entry_schema: VolumeMountStatus, required: false }

  ContainerUser:
    properties:
      linux: { type: LinuxContainerUser, required: false }

  Counter:
    properties:
      value: { type: Quantity }

  CounterSet:
    properties:
      counters: { type: map, entry_schema: Counter }
      name: { type: string }

  CronJobSpec:
    properties:
      concurrencyPolicy: { type: string, constraints: [ { valid_values: [ Allow, Forbid, Replace ] } ], required: false }
      failedJobsHistoryLimit: { type: integer, required: false }
      jobTemplate: { type: JobTemplateSpec }
      schedule: { type: string }
      startingDeadlineSeconds: { type: integer, required: false }
      successfulJobsHistoryLimit: { type: integer, required: false }
      suspend: { type: boolean, required: false }
      timeZone: { type: string, required: false }

  CronJobStatus:
    properties:
      active: { type: list, entry_schema: ObjectReference, required: false }
      lastScheduleTime: { type: string, required: false }
      lastSuccessfulTime: { type: string, required: false }

  CrossVersionObjectReference:
    properties:
      apiVersion: { type: string, required: false }
      kind: { type: string }
      name: { type: string }

  CustomResourceColumnDefinition:
    properties:
      description: { type: string, required: false }
      format: { type: string, required: false }
      jsonPath: { type: string }
      name: { type: string }
      priority: { type: integer, required: false }
      type: { type: string }

  CustomResourceConversion:
    properties:
      strategy: { type: string }
      webhook: { type: WebhookConversion, required: false }

  CustomResourceDefinitionCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  CustomResourceDefinitionNames:
    properties:
      categories: { type: list, entry_schema: string, required: false }
      kind: { type: string }
      listKind: { type: string, required: false }
      plural: { type: string }
      shortNames: { type: list, entry_schema: string, required: false }
      singular: { type: string, required: false }

  CustomResourceDefinitionSpec:
    properties:
      conversion: { type: CustomResourceConversion, required: false }
      group: { type: string }
      names: { type: CustomResourceDefinitionNames }
      preserveUnknownFields: { type: boolean, required: false }
      scope: { type: string }
      versions: { type: list, entry_schema: CustomResourceDefinitionVersion }

  CustomResourceDefinitionStatus:
    properties:
      acceptedNames: { type: CustomResourceDefinitionNames, required: false }
      conditions: { type: list, entry_schema: CustomResourceDefinitionCondition, required: false }
      storedVersions: { type: list, entry_schema: string, required: false }

  CustomResourceDefinitionVersion:
    properties:
      additionalPrinterColumns: { type: list, entry_schema: CustomResourceColumnDefinition, required: false }
      deprecated: { type: boolean, required: false }
      deprecationWarning: { type: string, required: false }
      name: { type: string }
      schema: { type: CustomResourceValidation, required: false }
      selectableFields: { type: list, entry_schema: SelectableField, required: false }
      served: { type: boolean }
      storage: { type: boolean }
      subresources: { type: CustomResourceSubresources, required: false }

  CustomResourceSubresourceScale:
    properties:
      labelSelectorPath: { type: string, required: false }
      specReplicasPath: { type: string }
      statusReplicasPath: { type: string }

  CustomResourceSubresources:
    properties:
      scale: { type: CustomResourceSubresourceScale, required: false }
      status: { type: JSON, required: false }

  CustomResourceValidation:
    properties:
      openAPIV3Schema: { type: JSONSchemaProps, required: false }

  DaemonEndpoint:
    properties:
      Port: { type: integer }

  DaemonSetCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  DaemonSetSpec:
    properties:
      minReadySeconds: { type: integer, required: false }
      revisionHistoryLimit: { type: integer, required: false }
      selector: { type: LabelSelector, required: false }
      template: { type: PodTemplateSpec }
      updateStrategy: { type: DaemonSetUpdateStrategy, required: false }

  DaemonSetStatus:
    properties:
      collisionCount: { type: integer, required: false }
      conditions: { type: list, entry_schema: DaemonSetCondition, required: false }
      currentNumberScheduled: { type: integer }
      desiredNumberScheduled: { type: integer }
      numberAvailable: { type: integer, required: false }
      numberMisscheduled: { type: integer }
      numberReady: { type: integer }
      numberUnavailable: { type: integer, required: false }
      observedGeneration: { type: integer, required: false }
      updatedNumberScheduled: { type: integer, required: false }

  DaemonSetUpdateStrategy:
    properties:
      rollingUpdate: { type: RollingUpdateDaemonSet, required: false }
      type: { type: string, constraints: [ { valid_values: [ OnDelete, RollingUpdate ] } ], required: false }

  DeploymentCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      lastUpdateTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  DeploymentSpec:
    properties:
      minReadySeconds: { type: integer, required: false }
      paused: { type: boolean, required: false }
      progressDeadlineSeconds: { type: integer, required: false }
      replicas: { type: Count, required: false }
      revisionHistoryLimit: { type: integer, required: false }
      selector: { type: LabelSelector, required: false }
      strategy: { type: DeploymentStrategy, required: false }
      template: { type: PodTemplateSpec }

  DeploymentStatus:
    properties:
      availableReplicas: { type: integer, required: false }
      collisionCount: { type: integer, required: false }
      conditions: { type: list, entry_schema: DeploymentCondition, required: false }
      observedGeneration: { type: integer, required: false }
      readyReplicas: { type: integer, required: false }
      replicas: { type: integer, required: false }
      terminatingReplicas: { type: integer, required: false }
      unavailableReplicas: { type: integer, required: false }
      updatedReplicas: { type: integer, required: false }

  DeploymentStrategy:
    properties:
      rollingUpdate: { type: RollingUpdateDeployment, required: false }
      type: { type: string, constraints: [ { valid_values: [ Recreate, RollingUpdate ] } ], required: false }

  Device:
    properties:
      allNodes: { type: boolean, required: false }
      allowMultipleAllocations: { type: boolean, required: false }
      attributes: { type: map, entry_schema: DeviceAttribute, required: false }
      bindingConditions: { type: list, entry_schema: string, required: false }
      bindingFailureConditions: { type: list, entry_schema: string, required: false }
      bindsToNode: { type: boolean, required: false }
      capacity: { type: map, entry_schema: DeviceCapacity, required: false }
      consumesCounters: { type: list, entry_schema: DeviceCounterConsumption, required: false }
      name: { type: string }
      nodeName: { type: string, required: false }
      nodeSelector: { type: NodeSelector, required: false }
      taints: { type: list, entry_schema: DeviceTaint, required: false }

  DeviceAllocationConfiguration:
    properties:
      opaque: { type: OpaqueDeviceConfiguration, required: false }
      requests: { type: list, entry_schema: string, required: false }
      source: { type: string }

  DeviceAllocationResult:
    properties:
      config: { type: list, entry_schema: DeviceAllocationConfiguration, required: false }
      results: { type: list, entry_schema: DeviceRequestAllocationResult, required: false }

  DeviceAttribute:
    properties:
      bool: { type: boolean, required: false }
      int: { type: integer, required: false }
      string: { type: string, required: false }
      version: { type: string, required: false }

  DeviceCapacity:
    properties:
      requestPolicy: { type: CapacityRequestPolicy, required: false }
      value: { type: Quantity }

  DeviceClaim:
    properties:
      config: { type: list, entry_schema: DeviceClaimConfiguration, required: false }
      constraints: { type: list, entry_schema: DeviceConstraint, required: false }
      requests: { type: list, entry_schema: DeviceRequest, required: false }

  DeviceClaimConfiguration:
    properties:
      opaque: { type: OpaqueDeviceConfiguration, required: false }
      requests: { type: list, entry_schema: string, required: false }

  DeviceClassConfiguration:
    properties:
      opaque: { type: OpaqueDeviceConfiguration, required: false }

  DeviceClassSpec:
    properties:
      config: { type: list, entry_schema: DeviceClassConfiguration, required: false }
      extendedResourceName: { type: string, required: false }
      selectors: { type: list, entry_schema: DeviceSelector, required: false }

  DeviceConstraint:
    properties:
      distinctAttribute: { type: string, required: false }
      matchAttribute: { type: string, required: false }
      requests: { type: list, entry_schema: string, required: false }

  DeviceCounterConsumption:
    properties:
      counterSet: { type: string }
      counters: { type: map, entry_schema: Counter }

  DeviceRequest:
    properties:
      exactly: { type: ExactDeviceRequest, required: false }
      firstAvailable: { type: list, entry_schema: DeviceSubRequest, required: false }
      name: { type: string }

  DeviceRequestAllocationResult:
    properties:
      adminAccess: { type: boolean, required: false }
      bindingConditions: { type: list, entry_schema: string, required: false }
      bindingFailureConditions: { type: list, entry_schema: string, required: false }
      consumedCapacity: { type: map, entry_schema: Quantity, required: false }
      device: { type: string }
      driver: { type: string }
      pool: { type: string }
      request: { type: string }
      shareID: { type: string, required: false }
      tolerations: { type: list, entry_schema: DeviceToleration, required: false }

  DeviceSelector:
    properties:
      cel: { type: CELDeviceSelector, required: false }

  DeviceSubRequest:
    properties:
      allocationMode: { type: string, required: false }
      capacity: { type: CapacityRequirements, required: false }
      count: { type: integer, required: false }
      deviceClassName: { type: string }
      name: { type: string }
      selectors: { type: list, entry_schema: DeviceSelector, required: false }
      tolerations: { type: list, entry_schema: DeviceToleration, required: false }

  DeviceTaint:
    properties:
      effect: { type: string, constraints: [ { valid_values: [ NoExecute, NoSchedule ] } ] }
      key: { type: string }
      timeAdded: { type: string, required: false }
      value: { type: string, required: false }

  DeviceToleration:
    properties:
      effect: { type: string, constraints: [ { valid_values: [ NoExecute, NoSchedule ] } ], required: false }
      key: { type: string, required: false }
      operator: { type: string, constraints: [ { valid_values: [ Equal, Exists ] } ], required: false }
      tolerationSeconds: { type: integer, required: false }
      value: { type: string, required: false }

  DiscoveryEndpointPort:
    properties:
      appProtocol: { type: string, required: false }
      name: { type: string, required: false }
      port: { type: integer, required: false }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ], required: false }

  DownwardAPIProjection:
    properties:
      items: { type: list, entry_schema: DownwardAPIVolumeFile, required: false }

  DownwardAPIVolumeFile:
    properties:
      fieldRef: { type: ObjectFieldSelector, required: false }
      mode: { type: integer, required: false }
      path: { type: string }
      resourceFieldRef: { type: ResourceFieldSelector, required: false }

  DownwardAPIVolumeSource:
    properties:
      defaultMode: { type: integer, required: false }
      items: { type: list, entry_schema: DownwardAPIVolumeFile, required: false }

  EmptyDirVolumeSource:
    properties:
      medium: { type: string, required: false }
      sizeLimit: { type: Quantity, required: false }

  Endpoint:
    properties:
      addresses: { type: list, entry_schema: string }
      conditions: { type: EndpointConditions, required: false }
      deprecatedTopology: { type: map, entry_schema: string, required: false }
      hints: { type: EndpointHints, required: false }
      hostname: { type: string, required: false }
      nodeName: { type: string, required: false }
      targetRef: { type: ObjectReference, required: false }
      zone: { type: string, required: false }

  EndpointAddress:
    properties:
      hostname: { type: string, required: false }
      ip: { type: string }
      nodeName: { type: string, required: false }
      targetRef: { type: ObjectReference, required: false }

  EndpointConditions:
    properties:
      ready: { type: boolean, required: false }
      serving: { type: boolean, required: false }
      terminating: { type: boolean, required: false }

  EndpointHints:
    properties:
      forNodes: { type: list, entry_schema: ForNode, required: false }
      forZones: { type: list, entry_schema: ForZone, required: false }

  EndpointPort:
    properties:
      appProtocol: { type: string, required: false }
      name: { type: string, required: false }
      port: { type: integer }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ], required: false }

  EndpointSubset:
    properties:
      addresses: { type: list, entry_schema: EndpointAddress, required: false }
      notReadyAddresses: { type: list, entry_schema: EndpointAddress, required: false }
      ports: { type: list, entry_schema: EndpointPort, required: false }

  EnvFromSource:
    properties:
      configMapRef: { type: ConfigMapEnvSource, required: false }
      prefix: { type: string, required: false }
      secretRef: { type: SecretEnvSource, required: false }

  EnvVar:
    properties:
      name: { type: string }
      value: { type: string, required: false }
      valueFrom: { type: EnvVarSource, required: false }

  EnvVarSource:
    properties:
      configMapKeyRef: { type: ConfigMapKeySelector, required: false }
      fieldRef: { type: ObjectFieldSelector, required: false }
      fileKeyRef: { type: FileKeySelector, required: false }
      resourceFieldRef: { type: ResourceFieldSelector, required: false }
      secretKeyRef: { type: SecretKeySelector, required: false }

  EphemeralContainer:
    properties:
      args: { type: list, entry_schema: string, required: false }
      command: { type: list, entry_schema: string, required: false }
      env: { type: list, entry_schema: EnvVar, required: false }
      envFrom: { type: list, entry_schema: EnvFromSource, required: false }
      image: { type: string, required: false }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      lifecycle: { type: Lifecycle, required: false }
      livenessProbe: { type: Probe, required: false }
      name: { type: string }
      ports: { type: list, entry_schema: ContainerPort, required: false }
      readinessProbe: { type: Probe, required: false }
      resizePolicy: { type: list, entry_schema: ContainerResizePolicy, required: false }
      resources: { type: ResourceRequirements, required: false }
      restartPolicy: { type: string, required: false }
      restartPolicyRules: { type: list, entry_schema: ContainerRestartRule, required: false }
      securityContext: { type: SecurityContext, required: false }
      startupProbe: { type: Probe, required: false }
      stdin: { type: boolean, required: false }
      stdinOnce: { type: boolean, required: false }
      targetContainerName: { type: string, required: false }
      terminationMessagePath: { type: string, required: false }
      terminationMessagePolicy: { type: string, constraints: [ { valid_values: [ FallbackToLogsOnError, File ] } ], required: false }
      tty: { type: boolean, required: false }
      volumeDevices: { type: list, entry_schema: VolumeDevice, required: false }
      volumeMounts: { type: list, entry_schema: VolumeMount, required: false }
      workingDir: { type: string, required: false }

  EphemeralVolumeSource:
    properties:
      volumeClaimTemplate: { type: PersistentVolumeClaimTemplate, required: false }

  EventSeries:
    properties:
      count: { type: integer, required: false }
      lastObservedTime: { type: string, required: false }

  EventSource:
    properties:
      component: { type: string, required: false }
      host: { type: string, required: false }

  EventsEventSeries:
    properties:
      count: { type: integer }
      lastObservedTime: { type: string }

  ExactDeviceRequest:
    properties:
      adminAccess: { type: boolean, required: false }
      allocationMode: { type: string, required: false }
      capacity: { type: CapacityRequirements, required: false }
      count: { type: integer, required: false }
      deviceClassName: { type: string }
      selectors: { type: list, entry_schema: DeviceSelector, required: false }
      tolerations: { type: list, entry_schema: DeviceToleration, required: false }

  ExecAction:
    properties:
      command: { type: list, entry_schema: string, required: false }

  ExemptPriorityLevelConfiguration:
    properties:
      lendablePercent: { type: integer, required: false }
      nominalConcurrencyShares: { type: integer, required: false }

  ExpressionWarning:
    properties:
      fieldRef: { type: string }
      warning: { type: string }

  ExternalDocumentation:
    properties:
      description: { type: string, required: false }
      url: { type: string, required: false }

  ExternalMetricSource:
    properties:
      metric: { type: MetricIdentifier }
      target: { type: MetricTarget }

  ExternalMetricStatus:
    properties:
      current: { type: MetricValueStatus }
      metric: { type: MetricIdentifier }

  FCVolumeSource:
    properties:
      fsType: { type: string, required: false }
      lun: { type: integer, required: false }
      readOnly: { type: boolean, required: false }
      targetWWNs: { type: list, entry_schema: string, required: false }
      wwids: { type: list, entry_schema: string, required: false }

  FieldSelectorAttributes:
    properties:
      rawSelector: { type: string, required: false }
      requirements: { type: list, entry_schema: FieldSelectorRequirement, required: false }

  FieldSelectorRequirement:
    properties:
      key: { type: string }
      operator: { type: string }
      values: { type: list, entry_schema: string, required: false }

  FileKeySelector:
    properties:
      key: { type: string }
      optional: { type: boolean, required: false }
      path: { type: string }
      volumeName: { type: string }

  FlexPersistentVolumeSource:
    properties:
      driver: { type: string }
      fsType: { type: string, required: false }
      options: { type: map, entry_schema: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: SecretReference, required: false }

  FlexVolumeSource:
    properties:
      driver: { type: string }
      fsType: { type: string, required: false }
      options: { type: map, entry_schema: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference, required: false }

  FlockerVolumeSource:
    properties:
      datasetName: { type: string, required: false }
      datasetUUID: { type: string, required: false }

  FlowControlSubject:
    properties:
      group: { type: GroupSubject, required: false }
      kind: { type: string }
      serviceAccount: { type: ServiceAccountSubject, required: false }
      user: { type: UserSubject, required: false }

  FlowDistinguisherMethod:
    properties:
      type: { type: string }

  FlowSchemaCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string, required: false }
      type: { type: string, required: false }

  FlowSchemaSpec:
    properties:
      distinguisherMethod: { type: FlowDistinguisherMethod, required: false }
      matchingPrecedence: { type: integer, required: false }
      priorityLevelConfiguration: { type: PriorityLevelConfigurationReference }
      rules: { type: list, entry_schema: PolicyRulesWithSubjects, required: false }

  FlowSchemaStatus:
    properties:
      conditions: { type: list, entry_schema: FlowSchemaCondition, required: false }

  ForNode:
    properties:
      name: { type: string }

  ForZone:
    properties:
      name: { type: string }

  GCEPersistentDiskVolumeSource:
    properties:
      fsType: { type: string, required: false }
      partition: { type: integer, required: false }
      pdName: { type: string }
      readOnly: { type: boolean, required: false }

  GRPCAction:
    properties:
      port: { type: integer }
      service: { type: string, required: false }

  GitRepoVolumeSource:
    properties:
      directory: { type: string, required: false }
      repository: { type: string }
      revision: { type: string, required: false }

  GlusterfsPersistentVolumeSource:
    properties:
      endpoints: { type: string }
      endpointsNamespace: { type: string, required: false }
      path: { type: string }
      readOnly: { type: boolean, required: false }

  GlusterfsVolumeSource:
    properties:
      endpoints: { type: string }
      path: { type: string }
      readOnly: { type: boolean, required: false }

  GroupSubject:
    properties:
      name: { type: string }

  HPAScalingPolicy:
    properties:
      periodSeconds: { type: integer }
      type: { type: string }
      value: { type: integer }

  HPAScalingRules:
    properties:
      policies: { type: list, entry_schema: HPAScalingPolicy, required: false }
      selectPolicy: { type: string, required: false }
      stabilizationWindowSeconds: { type: integer, required: false }
      tolerance: { type: Quantity, required: false }

  HTTPGetAction:
    properties:
      host: { type: string, required: false }
      httpHeaders: { type: list, entry_schema: HTTPHeader, required: false }
      path: { type: string, required: false }
      port: { type: PortOrServiceName }
      scheme: { type: string, constraints: [ { valid_values: [ HTTP, HTTPS ] } ], required: false }

  HTTPHeader:
    properties:
      name: { type: string }
      value: { type: string }

  HTTPIngressPath:
    properties:
      backend: { type: IngressBackend }
      path: { type: string, required: false }
      pathType: { type: string, constraints: [ { valid_values: [ Exact, ImplementationSpecific, Prefix ] } ] }

  HTTPIngressRuleValue:
    properties:
      paths: { type: list, entry_schema: HTTPIngressPath }

  HorizontalPodAutoscalerBehavior:
    properties:
      scaleDown: { type: HPAScalingRules, required: false }
      scaleUp: { type: HPAScalingRules, required: false }

  HorizontalPodAutoscalerCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  HorizontalPodAutoscalerSpec:
    properties:
      behavior: { type: HorizontalPodAutoscalerBehavior, required: false }
      maxReplicas: { type: integer }
      metrics: { type: list, entry_schema: MetricSpec, required: false }
      minReplicas: { type: integer, required: false }
      scaleTargetRef: { type: CrossVersionObjectReference }

  HorizontalPodAutoscalerStatus:
    properties:
      conditions: { type: list, entry_schema: HorizontalPodAutoscalerCondition, required: false }
      currentMetrics: { type: list, entry_schema: MetricStatus, required: false }
      currentReplicas: { type: integer, required: false }
      desiredReplicas: { type: integer }
      lastScaleTime: { type: string, required: false }
      observedGeneration: { type: integer, required: false }

  HostAlias:
    properties:
      hostnames: { type: list, entry_schema: string, required: false }
      ip: { type: string }

  HostIP:
    properties:
      ip: { type: string }

  HostPathVolumeSource:
    properties:
      path: { type: string }
      type: { type: string, constraints: [ { valid_values: [ "", BlockDevice, CharDevice, Directory, DirectoryOrCreate, File, FileOrCreate, Socket ] } ], required: false }

  IPAddressSpec:
    properties:
      parentRef: { type: ParentReference }

  IPBlock:
    properties:
      cidr: { type: string }
      except: { type: list, entry_schema: string, required: false }

  ISCSIPersistentVolumeSource:
    properties:
      chapAuthDiscovery: { type: boolean, required: false }
      chapAuthSession: { type: boolean, required: false }
      fsType: { type: string, required: false }
      initiatorName: { type: string, required: false }
      iqn: { type: string }
      iscsiInterface: { type: string, required: false }
      lun: { type: integer }
      portals: { type: list, entry_schema: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: SecretReference, required: false }
      targetPortal: { type: string }

  ISCSIVolumeSource:
    properties:
      chapAuthDiscovery: { type: boolean, required: false }
      chapAuthSession: { type: boolean, required: false }
      fsType: { type: string, required: false }
      initiatorName: { type: string, required: false }
      iqn: { type: string }
      iscsiInterface: { type: string, required: false }
      lun: { type: integer }
      portals: { type: list, entry_schema: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference, required: false }
      targetPortal: { type: string }

  ImageVolumeSource:
    properties:
      pullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      reference: { type: string, required: false }

  IngressBackend:
    properties:
      resource: { type: TypedLocalObjectReference, required: false }
      service: { type: IngressServiceBackend, required: false }

  IngressClassParametersReference:
    properties:
      apiGroup: { type: string, required: false }
      kind: { type: string }
      name: { type: string }
      namespace: { type: string, required: false }
      scope: { type: string, required: false }

  IngressClassSpec:
    properties:
      controller: { type: string, required: false }
      parameters: { type: IngressClassParametersReference, required: false }

  IngressLoadBalancerIngress:
    properties:
      hostname: { type: string, required: false }
      ip: { type: string, required: false }
      ports: { type: list, entry_schema: IngressPortStatus, required: false }

  IngressLoadBalancerStatus:
    properties:
      ingress: { type: list, entry_schema: IngressLoadBalancerIngress, required: false }

  IngressPortStatus:
    properties:
      error: { type: string, required: false }
      port: { type: integer }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ] }

  IngressRule:
    properties:
      host: { type: string, required: false }
      http: { type: HTTPIngressRuleValue, required: false }

  IngressServiceBackend:
    properties:
      name: { type: string }
      port: { type: ServiceBackendPort, required: false }

  IngressSpec:
    properties:
      defaultBackend: { type: IngressBackend, required: false }
      ingressClassName: { type: string, required: false }
      rules: { type: list, entry_schema: IngressRule, required: false }
      tls: { type: list, entry_schema: IngressTLS, required: false }

  IngressStatus:
    properties:
      loadBalancer: { type: IngressLoadBalancerStatus, required: false }

  IngressTLS:
    properties:
      hosts: { type: list, entry_schema: string, required: false }
      secretName: { type: string, required: false }

  JSONSchemaProps:
    properties:
      "$ref": { type: string, required: false }
      "$schema": { type: string, required: false }
      additionalItems: { type: JSON, required: false }
      additionalProperties: { type: JSON, required: false }
      allOf: { type: list, entry_schema: JSONSchemaProps, required: false }
      anyOf: { type: list, entry_schema: JSONSchemaProps, required: false }
      default: { type: JSON, required: false }
      definitions: { type: map, entry_schema: JSONSchemaProps, required: false }
      dependencies: { type: map, entry_schema: JSON, required: false }
      description: { type: string, required: false }
      enum: { type: list, entry_schema: JSON, required: false }
      example: { type: JSON, required: false }
      exclusiveMaximum: { type: boolean, required: false }
      exclusiveMinimum: { type: boolean, required: false }
      externalDocs: { type: ExternalDocumentation, required: false }
      format: { type: string, required: false }
      id: { type: string, required: false }
      items: { type: JSON, required: false }
      maxItems: { type: integer, required: false }
      maxLength: { type: integer, required: false }
      maxProperties: { type: integer, required: false }
      maximum: { type: float, required: false }
      minItems: { type: integer, required: false }
      minLength: { type: integer, required: false }
      minProperties: { type: integer, required: false }
      minimum: { type: float, required: false }
      multipleOf: { type: float, required: false }
      not: { type: JSONSchemaProps, required: false }
      nullable: { type: boolean, required: false }
      oneOf: { type: list, entry_schema: JSONSchemaProps, required: false }
      pattern: { type: string, required: false }
      patternProperties: { type: map, entry_schema: JSONSchemaProps, required: false }
      properties: { type: map, entry_schema: JSONSchemaProps, required: false }
      required: { type: list, entry_schema: string, required: false }
      title: { type: string, required: false }
      type: { type: string, required: false }
      uniqueItems: { type: boolean, required: false }
      x-kubernetes-embedded-resource: { type: boolean, required: false }
      x-kubernetes-int-or-string: { type: boolean, required: false }
      x-kubernetes-list-map-keys: { type: list, entry_schema: string, required: false }
      x-kubernetes-list-type: { type: string, required: false }
      x-kubernetes-map-type: { type: string, required: false }
      x-kubernetes-preserve-unknown-fields: { type: boolean, required: false }
      x-kubernetes-validations: { type: list, entry_schema: ValidationRule, required: false }

  JobCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  JobSpec:
    properties:
      activeDeadlineSeconds: { type: integer, required: false }
      backoffLimit: { type: integer, required: false }
      backoffLimitPerIndex: { type: integer, required: false }
      completionMode: { type: string, constraints: [ { valid_values: [ Indexed, NonIndexed ] } ], required: false }
      completions: { type: integer, required: false }
      managedBy: { type: string, required: false }
      manualSelector: { type: boolean, required: false }
      maxFailedIndexes: { type: integer, required: false }
      parallelism: { type: integer, required: false }
      podFailurePolicy: { type: PodFailurePolicy, required: false }
      podReplacementPolicy: { type: string, constraints: [ { valid_values: [ Failed, TerminatingOrFailed ] } ], required: false }
      selector: { type: LabelSelector, required: false }
      successPolicy: { type: SuccessPolicy, required: false }
      suspend: { type: boolean, required: false }
      template: { type: PodTemplateSpec }
      ttlSecondsAfterFinished: { type: integer, required: false }

  JobStatus:
    properties:
      active: { type: integer, required: false }
      completedIndexes: { type: string, required: false }
      completionTime: { type: string, required: false }
      conditions: { type: list, entry_schema: JobCondition, required: false }
      failed: { type: integer, required: false }
      failedIndexes: { type: string, required: false }
      ready: { type: integer, required: false }
      startTime: { type: string, required: false }
      succeeded: { type: integer, required: false }
      terminating: { type: integer, required: false }
      uncountedTerminatedPods: { type: UncountedTerminatedPods, required: false }

  JobTemplateSpec:
    properties:
      metadata: { type: ObjectMeta, required: false }
      spec: { type: JobSpec, required: false }

  KeyToPath:
    properties:
      key: { type: string }
      mode: { type: integer, required: false }
      path: { type: string }

  KubeAggregatorServiceReference:
    properties:
      name: { type: string, required: false }
      namespace: { type: string, required: false }
      port: { type: integer, required: false }

  LabelSelector:
    properties:
      matchExpressions: { type: list, entry_schema: LabelSelectorRequirement, required: false }
      matchLabels: { type: map, entry_schema: string, required: false }

  LabelSelectorAttributes:
    properties:
      rawSelector: { type: string, required: false }
      requirements: { type: list, entry_schema: LabelSelectorRequirement, required: false }

  LabelSelectorRequirement:
    properties:
      key: { type: string }
      operator: { type: string }
      values: { type: list, entry_schema: string, required: false }

  LeaseSpec:
    properties:
      acquireTime: { type: string, required: false }
      holderIdentity: { type: string, required: false }
      leaseDurationSeconds: { type: integer, required: false }
      leaseTransitions: { type: integer, required: false }
      preferredHolder: { type: string, required: false }
      renewTime: { type: string, required: false }
      strategy: { type: string, required: false }

  Lifecycle:
    properties:
      postStart: { type: LifecycleHandler, required: false }
      preStop: { type: LifecycleHandler, required: false }
      stopSignal: { type: string, constraints: [ { valid_values: [ SIGABRT, SIGALRM, SIGBUS, SIGCHLD, SIGCLD, SIGCONT, SIGFPE, SIGHUP, SIGILL, SIGINT, SIGIO, SIGIOT, SIGKILL, SIGPIPE, SIGPOLL, SIGPROF, SIGPWR, SIGQUIT, SIGRTMAX, SIGRTMAX-1, SIGRTMAX-10, SIGRTMAX-11, SIGRTMAX-12, SIGRTMAX-13, SIGRTMAX-14, SIGRTMAX-2, SIGRTMAX-3, SIGRTMAX-4, SIGRTMAX-5, SIGRTMAX-6, SIGRTMAX-7, SIGRTMAX-8, SIGRTMAX-9, SIGRTMIN, "SIGRTMIN+1", "SIGRTMIN+10", "SIGRTMIN+11", "SIGRTMIN+12", "SIGRTMIN+13", "SIGRTMIN+14", "SIGRTMIN+15", "SIGRTMIN+2", "SIGRTMIN+3", "SIGRTMIN+4", "SIGRTMIN+5", "SIGRTMIN+6", "SIGRTMIN+7", "SIGRTMIN+8", "SIGRTMIN+9", SIGSEGV, SIGSTKFLT, SIGSTOP, SIGSYS, SIGTERM, SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU, SIGURG, SIGUSR1, SIGUSR2, SIGVTALRM, SIGWINCH, SIGXCPU, SIGXFSZ ] } ], required: false }

  LifecycleHandler:
    properties:
      exec: { type: ExecAction, required: false }
      httpGet: { type: HTTPGetAction, required: false }
      sleep: { type: SleepAction, required: false }
      tcpSocket: { type: TCPSocketAction, required: false }

  LimitRangeItem:
    properties:
      default: { type: map, entry_schema: Quantity, required: false }
      defaultRequest: { type: map, entry_schema: Quantity, required: false }
      max: { type: map, entry_schema: Quantity, required: false }
      maxLimitRequestRatio: { type: map, entry_schema: Quantity, required: false }
      min: { type: map, entry_schema: Quantity, required: false }
      type: { type: string }

  LimitRangeSpec:
    properties:
      limits: { type: list, entry_schema: LimitRangeItem }

  LimitResponse:
    properties:
      queuing: { type: QueuingConfiguration, required: false }
      type: { type: string }

  LimitedPriorityLevelConfiguration:
    properties:
      borrowingLimitPercent: { type: integer, required: false }
      lendablePercent: { type: integer, required: false }
      limitResponse: { type: LimitResponse, required: false }
      nominalConcurrencyShares: { type: integer, required: false }

  LinuxContainerUser:
    properties:
      gid: { type: integer }
      supplementalGroups: { type: list, entry_schema: integer, required: false }
      uid: { type: integer }

  LoadBalancerIngress:
    properties:
      hostname: { type: string, required: false }
      ip: { type: string, required: false }
      ipMode: { type: string, required: false }
      ports: { type: list, entry_schema: PortStatus, required: false }

  LoadBalancerStatus:
    properties:
      ingress: { type: list, entry_schema: LoadBalancerIngress, required: false }

  LocalObjectReference:
    properties:
      name: { type: string, required: false }

  LocalVolumeSource:
    properties:
      fsType: { type: string, required: false }
      path: { type: string }

  MatchCondition:
    properties:
      expression: { type: string }
      name: { type: string }

  MatchResources:
    properties:
      excludeResourceRules: { type: list, entry_schema: NamedRuleWithOperations, required: false }
      matchPolicy: { type: string, constraints: [ { valid_values: [ Equivalent, Exact ] } ], required: false }
      namespaceSelector: { type: LabelSelector, required: false }
      objectSelector: { type: LabelSelector, required: false }
      resourceRules: { type: list, entry_schema: NamedRuleWithOperations, required: false }

  MetricIdentifier:
    properties:
      name: { type: string }
      selector: { type: LabelSelector, required: false }

  MetricSpec:
    properties:
      containerResource: { type: ContainerResourceMetricSource, required: false }
      external: { type: ExternalMetricSource, required: false }
      object: { type: ObjectMetricSource, required: false }
      pods: { type: PodsMetricSource, required: false }
      resource: { type: ResourceMetricSource, required: false }
      type: { type: string }

  MetricStatus:
    properties:
      containerResource: { type: ContainerResourceMetricStatus, required: false }
      external: { type: ExternalMetricStatus, required: false }
      object: { type: ObjectMetricStatus, required: false }
      pods: { type: PodsMetricStatus, required: false }
      resource: { type: ResourceMetricStatus, required: false }
      type: { type: string }

  MetricTarget:
    properties:
      averageUtilization: { type: Utilization, required: false }
      averageValue: { type: Quantity, required: false }
      type: { type: string }
      value: { type: Quantity, required: false }

  MetricValueStatus:
    properties:
      averageUtilization: { type: integer, required: false }
      averageValue: { type: Quantity, required: false }
      value: { type: Quantity, required: false }

  ModifyVolumeStatus:
    properties:
      status: { type: string, constraints: [ { valid_values: [ InProgress, Infeasible, Pending ] } ] }
      targetVolumeAttributesClassName: { type: string, required: false }

  MutatingWebhook:
    properties:
      admissionReviewVersions: { type: list, entry_schema: string }
      clientConfig: { type: AdmissionRegistrationWebhookClientConfig }
      failurePolicy: { type: string, constraints: [ { valid_values: [ Fail, Ignore ] } ], required: false }
      matchConditions: { type: list, entry_schema: MatchCondition, required: false }
      matchPolicy: { type: string, constraints: [ { valid_values: [ Equivalent, Exact ] } ], required: false }
      name: { type: string }
      namespaceSelector: { type: LabelSelector, required: false }
      objectSelector: { type: LabelSelector, required: false }
      reinvocationPolicy: { type: string, required: false }
      rules: { type: list, entry_schema: RuleWithOperations, required: false }
      sideEffects: { type: string, constraints: [ { valid_values: [ None, NoneOnDryRun, Some, Unknown ] } ] }
      timeoutSeconds: { type: integer, required: false }

  NFSVolumeSource:
    properties:
      path: { type: string }
      readOnly: { type: boolean, required: false }
      server: { type: string }

  NamedRuleWithOperations:
    properties:
      apiGroups: { type: list, entry_schema: string, required: false }
      apiVersions: { type: list, entry_schema: string, required: false }
      operations: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ "*", CONNECT, CREATE, DELETE, UPDATE ] } ] }, required: false }
      resourceNames: { type: list, entry_schema: string, required: false }
      resources: { type: list, entry_schema: string, required: false }
      scope: { type: string, required: false }

  NamespaceCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  NamespaceSpec:
    properties:
      finalizers: { type: list, entry_schema: string, required: false }

  NamespaceStatus:
    properties:
      conditions: { type: list, entry_schema: NamespaceCondition, required: false }
      phase: { type: string, constraints: [ { valid_values: [ Active, Terminating ] } ], required: false }

  NetworkDeviceData:
    properties:
      hardwareAddress: { type: string, required: false }
      interfaceName: { type: string, required: false }
      ips: { type: list, entry_schema: string, required: false }

  NetworkPolicyEgressRule:
    properties:
      ports: { type: list, entry_schema: NetworkPolicyPort, required: false }
      to: { type: list, entry_schema: NetworkPolicyPeer, required: false }

  NetworkPolicyIngressRule:
    properties:
      from: { type: list, entry_schema: NetworkPolicyPeer, required: false }
      ports: { type: list, entry_schema: NetworkPolicyPort, required: false }

  NetworkPolicyPeer:
    properties:
      ipBlock: { type: IPBlock, required: false }
      namespaceSelector: { type: LabelSelector, required: false }
      podSelector: { type: LabelSelector, required: false }

  NetworkPolicyPort:
    properties:
      endPort: { type: integer, required: false }
      port: { type: PortOrServiceName, required: false }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ], required: false }

  NetworkPolicySpec:
    properties:
      egress: { type: list, entry_schema: NetworkPolicyEgressRule, required: false }
      ingress: { type: list, entry_schema: NetworkPolicyIngressRule, required: false }
      podSelector: { type: LabelSelector, required: false }
      policyTypes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ Egress, Ingress ] } ] }, required: false }

  NodeAddress:
    properties:
      address: { type: string }
      type: { type: string }

  NodeAffinity:
    properties:
      preferredDuringSchedulingIgnoredDuringExecution: { type: list, entry_schema: PreferredSchedulingTerm, required: false }
      requiredDuringSchedulingIgnoredDuringExecution: { type: NodeSelector, required: false }

  NodeCondition:
    properties:
      lastHeartbeatTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  NodeConfigSource:
    properties:
      configMap: { type: ConfigMapNodeConfigSource, required: false }

  NodeConfigStatus:
    properties:
      active: { type: NodeConfigSource, required: false }
      assigned: { type: NodeConfigSource, required: false }
      error: { type: string, required: false }
      lastKnownGood: { type: NodeConfigSource, required: false }

  NodeDaemonEndpoints:
    properties:
      kubeletEndpoint: { type: DaemonEndpoint, required: false }

  NodeFeatures:
    properties:
      supplementalGroupsPolicy: { type: boolean, required: false }

  NodeRuntimeHandler:
    properties:
      features: { type: NodeRuntimeHandlerFeatures, required: false }
      name: { type: string, required: false }

  NodeRuntimeHandlerFeatures:
    properties:
      recursiveReadOnlyMounts: { type: boolean, required: false }
      userNamespaces: { type: boolean, required: false }

  NodeSelector:
    properties:
      nodeSelectorTerms: { type: list, entry_schema: NodeSelectorTerm }

  NodeSelectorRequirement:
    properties:
      key: { type: string }
      operator: { type: string, constraints: [ { valid_values: [ DoesNotExist, Exists, Gt, In, Lt, NotIn ] } ] }
      values: { type: list, entry_schema: string, required: false }

  NodeSelectorTerm:
    properties:
      matchExpressions: { type: list, entry_schema: NodeSelectorRequirement, required: false }
      matchFields: { type: list, entry_schema: NodeSelectorRequirement, required: false }

  NodeSpec:
    properties:
      configSource: { type: NodeConfigSource, required: false }
      externalID: { type: string, required: false }
      podCIDR: { type: string, required: false }
      podCIDRs: { type: list, entry_schema: string, required: false }
      providerID: { type: string, required: false }
      taints: { type: list, entry_schema: Taint, required: false }
      unschedulable: { type: boolean, required: false }

  NodeStatus:
    properties:
      addresses: { type: list, entry_schema: NodeAddress, required: false }
      allocatable: { type: map, entry_schema: Quantity, required: false }
      capacity: { type: map, entry_schema: Quantity, required: false }
      conditions: { type: list, entry_schema: NodeCondition, required: false }
      config: { type: NodeConfigStatus, required: false }
      daemonEndpoints: { type: NodeDaemonEndpoints, required: false }
      features: { type: NodeFeatures, required: false }
      images: { type: list, entry_schema: ContainerImage, required: false }
      nodeInfo: { type: NodeSystemInfo, required: false }
      phase: { type: string, constraints: [ { valid_values: [ Pending, Running, Terminated ] } ], required: false }
      runtimeHandlers: { type: list, entry_schema: NodeRuntimeHandler, required: false }
      volumesAttached: { type: list, entry_schema: AttachedVolume, required: false }
      volumesInUse: { type: list, entry_schema: string, required: false }

  NodeSwapStatus:
    properties:
      capacity: { type: integer, required: false }

  NodeSystemInfo:
    properties:
      architecture: { type: string }
      bootID: { type: string }
      containerRuntimeVersion: { type: string }
      kernelVersion: { type: string }
      kubeProxyVersion: { type: string }
      kubeletVersion: { type: string }
      machineID: { type: string }
      operatingSystem: { type: string }
      osImage: { type: string }
      swap: { type: NodeSwapStatus, required: false }
      systemUUID: { type: string }

  NonResourceAttributes:
    properties:
      path: { type: string, required: false }
      verb: { type: string, required: false }

  NonResourcePolicyRule:
    properties:
      nonResourceURLs: { type: list, entry_schema: string }
      verbs: { type: list, entry_schema: string }

  NonResourceRule:
    properties:
      nonResourceURLs: { type: list, entry_schema: string, required: false }
      verbs: { type: list, entry_schema: string }

  ObjectFieldSelector:
    properties:
      apiVersion: { type: string, required: false }
      fieldPath: { type: string }

  ObjectMetricSource:
    properties:
      describedObject: { type: CrossVersionObjectReference }
      metric: { type: MetricIdentifier }
      target: { type: MetricTarget }

  ObjectMetricStatus:
    properties:
      current: { type: MetricValueStatus }
      describedObject: { type: CrossVersionObjectReference }
      metric: { type: MetricIdentifier }

  ObjectReference:
    properties:
      apiVersion: { type: string, required: false }
      fieldPath: { type: string, required: false }
      kind: { type: string, required: false }
      name: { type: string, required: false }
      namespace: { type: string, required: false }
      resourceVersion: { type: string, required: false }
      uid: { type: string, required: false }

  OpaqueDeviceConfiguration:
    properties:
      driver: { type: string }
      parameters: { type: RawExtension }

  Overhead:
    properties:
      podFixed: { type: map, entry_schema: Quantity, required: false }

  ParamKind:
    properties:
      apiVersion: { type: string, required: false }
      kind: { type: string, required: false }

  ParamRef:
    properties:
      name: { type: string, required: false }
      namespace: { type: string, required: false }
      parameterNotFoundAction: { type: string, required: false }
      selector: { type: LabelSelector, required: false }

  ParentReference:
    properties:
      group: { type: string, required: false }
      name: { type: string }
      namespace: { type: string, required: false }
      resource: { type: string }

  PersistentVolumeClaim:
    properties:
      apiVersion: { type: string, required: false }
      kind: { type: string, required: false }
      metadata: { type: ObjectMeta, required: false }
      spec: { type: PersistentVolumeClaimSpec, required: false }
      status: { type: PersistentVolumeClaimStatus, required: false }

  PersistentVolumeClaimCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  PersistentVolumeClaimSpec:
    properties:
      accessModes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ ReadOnlyMany, ReadWriteMany, ReadWriteOnce, ReadWriteOncePod ] } ] }, required: false }
      dataSource: { type: TypedLocalObjectReference, required: false }
      dataSourceRef: { type: TypedObjectReference, required: false }
      resources: { type: VolumeResourceRequirements, required: false }
      selector: { type: LabelSelector, required: false }
      storageClassName: { type: string, required: false }
      volumeAttributesClassName: { type: string, required: false }
      volumeMode: { type: string, constraints: [ { valid_values: [ Block, Filesystem ] } ], required: false }
      volumeName: { type: string, required: false }

  PersistentVolumeClaimStatus:
    properties:
      accessModes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ ReadOnlyMany, ReadWriteMany, ReadWriteOnce, ReadWriteOncePod ] } ] }, required: false }
      allocatedResourceStatuses: { type: map, entry_schema: { type: string, constraints: [ { valid_values: [ ControllerResizeInProgress, ControllerResizeInfeasible, NodeResizeInProgress, NodeResizeInfeasible, NodeResizePending ] } ] }, required: false }
      allocatedResources: { type: map, entry_schema: Quantity, required: false }
      capacity: { type: map, entry_schema: Quantity, required: false }
      conditions: { type: list, entry_schema: PersistentVolumeClaimCondition, required: false }
      currentVolumeAttributesClassName: { type: string, required: false }
      modifyVolumeStatus: { type: ModifyVolumeStatus, required: false }
      phase: { type: string, constraints: [ { valid_values: [ Bound, Lost, Pending ] } ], required: false }

  PersistentVolumeClaimTemplate:
    properties:
      metadata: { type: ObjectMeta, required: false }
      spec: { type: PersistentVolumeClaimSpec }

  PersistentVolumeClaimVolumeSource:
    properties:
      claimName: { type: string }
      readOnly: { type: boolean, required: false }

  PersistentVolumeSpec:
    properties:
      accessModes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ ReadOnlyMany, ReadWriteMany, ReadWriteOnce, ReadWriteOncePod ] } ] }, required: false }
      awsElasticBlockStore: { type: AWSElasticBlockStoreVolumeSource, required: false }
      azureDisk: { type: AzureDiskVolumeSource, required: false }
      azureFile: { type: AzureFilePersistentVolumeSource, required: false }
      capacity: { type: map, entry_schema: Quantity, required: false }
      cephfs: { type: CephFSPersistentVolumeSource, required: false }
      cinder: { type: CinderPersistentVolumeSource, required: false }
      claimRef: { type: ObjectReference, required: false }
      csi: { type: CSIPersistentVolumeSource, required: false }
      fc: { type: FCVolumeSource, required: false }
      flexVolume: { type: FlexPersistentVolumeSource, required: false }
      flocker: { type: FlockerVolumeSource, required: false }
      gcePersistentDisk: { type: GCEPersistentDiskVolumeSource, required: false }
      glusterfs: { type: GlusterfsPersistentVolumeSource, required: false }
      hostPath: { type: HostPathVolumeSource, required: false }
      iscsi: { type: ISCSIPersistentVolumeSource, required: false }
      local: { type: LocalVolumeSource, required: false }
      mountOptions: { type: list, entry_schema: string, required: false }
      nfs: { type: NFSVolumeSource, required: false }
      nodeAffinity: { type: VolumeNodeAffinity, required: false }
      persistentVolumeReclaimPolicy: { type: string, constraints: [ { valid_values: [ Delete, Recycle, Retain ] } ], required: false }
      photonPersistentDisk: { type: PhotonPersistentDiskVolumeSource, required: false }
      portworxVolume: { type: PortworxVolumeSource, required: false }
      quobyte: { type: QuobyteVolumeSource, required: false }
      rbd: { type: RBDPersistentVolumeSource, required: false }
      scaleIO: { type: ScaleIOPersistentVolumeSource, required: false }
      storageClassName: { type: string, required: false }
      storageos: { type: StorageOSPersistentVolumeSource, required: false }
      volumeAttributesClassName: { type: string, required: false }
      volumeMode: { type: string, constraints: [ { valid_values: [ Block, Filesystem ] } ], required: false }
      vsphereVolume: { type: VsphereVirtualDiskVolumeSource, required: false }

  PersistentVolumeStatus:
    properties:
      lastPhaseTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      phase: { type: string, constraints: [ { valid_values: [ Available, Bound, Failed, Pending, Released ] } ], required: false }
      reason: { type: string, required: false }

  PhotonPersistentDiskVolumeSource:
    properties:
      fsType: { type: string, required: false }
      pdID: { type: string }

  PodAffinity:
    properties:
      preferredDuringSchedulingIgnoredDuringExecution: { type: list, entry_schema: WeightedPodAffinityTerm, required: false }
      requiredDuringSchedulingIgnoredDuringExecution: { type: list, entry_schema: PodAffinityTerm, required: false }

  PodAffinityTerm:
    properties:
      labelSelector: { type: LabelSelector, required: false }
      matchLabelKeys: { type: list, entry_schema: string, required: false }
      mismatchLabelKeys: { type: list, entry_schema: string, required: false }
      namespaceSelector: { type: LabelSelector, required: false }
      namespaces: { type: list, entry_schema: string, required: false }
      topologyKey: { type: string }

  PodAntiAffinity:
    properties:
      preferredDuringSchedulingIgnoredDuringExecution: { type: list, entry_schema: WeightedPodAffinityTerm, required: false }
      requiredDuringSchedulingIgnoredDuringExecution: { type: list, entry_schema: PodAffinityTerm, required: false }

  PodCertificateProjection:
    properties:
      certificateChainPath: { type: string, required: false }
      credentialBundlePath: { type: string, required: false }
      keyPath: { type: string, required: false }
      keyType: { type: string }
      maxExpirationSeconds: { type: integer, required: false }
      signerName: { type: string }

  PodCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      observedGeneration: { type: integer, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  PodDNSConfig:
    properties:
      nameservers: { type: list, entry_schema: string, required: false }
      options: { type: list, entry_schema: PodDNSConfigOption, required: false }
      searches: { type: list, entry_schema: string, required: false }

  PodDNSConfigOption:
    properties:
      name: { type: string, required: false }
      value: { type: string, required: false }

  PodDisruptionBudgetSpec:
    properties:
      maxUnavailable: { type: Amount, required: false }
      minAvailable: { type: Amount, required: false }
      selector: { type: LabelSelector, required: false }
      unhealthyPodEvictionPolicy: { type: string, constraints: [ { valid_values: [ AlwaysAllow, IfHealthyBudget ] } ], required: false }

  PodDisruptionBudgetStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }
      currentHealthy: { type: integer }
      desiredHealthy: { type: integer }
      disruptedPods: { type: map, entry_schema: string, required: false }
      disruptionsAllowed: { type: integer }
      expectedPods: { type: integer }
      observedGeneration: { type: integer, required: false }

  PodExtendedResourceClaimStatus:
    properties:
      requestMappings: { type: list, entry_schema: ContainerExtendedResourceRequest }
      resourceClaimName: { type: string }

  PodFailurePolicy:
    properties:
      rules: { type: list, entry_schema: PodFailurePolicyRule }

  PodFailurePolicyOnExitCodesRequirement:
    properties:
      containerName: { type: string, required: false }
      operator: { type: string, constraints: [ { valid_values: [ In, NotIn ] } ] }
      values: { type: list, entry_schema: integer }

  PodFailurePolicyOnPodConditionsPattern:
    properties:
      status: { type: string }
      type: { type: string }

  PodFailurePolicyRule:
    properties:
      action: { type: string, constraints: [ { valid_values: [ Count, FailIndex, FailJob, Ignore ] } ] }
      onExitCodes: { type: PodFailurePolicyOnExitCodesRequirement, required: false }
      onPodConditions: { type: list, entry_schema: PodFailurePolicyOnPodConditionsPattern, required: false }

  PodIP:
    properties:
      ip: { type: string }

  PodOS:
    properties:
      name: { type: string }

  PodReadinessGate:
    properties:
      conditionType: { type: string }

  PodResourceClaim:
    properties:
      name: { type: string }
      resourceClaimName: { type: string, required: false }
      resourceClaimTemplateName: { type: string, required: false }

  PodResourceClaimStatus:
    properties:
      name: { type: string }
      resourceClaimName: { type: string, required: false }

  PodSchedulingGate:
    properties:
      name: { type: string }

  PodSecurityContext:
    properties:
      appArmorProfile: { type: AppArmorProfile, required: false }
      fsGroup: { type: integer, required: false }
      fsGroupChangePolicy: { type: string, constraints: [ { valid_values: [ Always, OnRootMismatch ] } ], required: false }
      runAsGroup: { type: integer, required: false }
      runAsNonRoot: { type: boolean, required: false }
      runAsUser: { type: integer, required: false }
      seLinuxChangePolicy: { type: string, required: false }
      seLinuxOptions: { type: SELinuxOptions, required: false }
      seccompProfile: { type: SeccompProfile, required: false }
      supplementalGroups: { type: list, entry_schema: integer, required: false }
      supplementalGroupsPolicy: { type: string, constraints: [ { valid_values: [ Merge, Strict ] } ], required: false }
      sysctls: { type: list, entry_schema: Sysctl, required: false }
      windowsOptions: { type: WindowsSecurityContextOptions, required: false }

  PodSpec:
    properties:
      activeDeadlineSeconds: { type: integer, required: false }
      affinity: { type: Affinity, required: false }
      automountServiceAccountToken: { type: boolean, required: false }
      containers: { type: list, entry_schema: Container }
      dnsConfig: { type: PodDNSConfig, required: false }
      dnsPolicy: { type: string, constraints: [ { valid_values: [ ClusterFirst, ClusterFirstWithHostNet, Default, None ] } ], required: false }
      enableServiceLinks: { type: boolean, required: false }
      ephemeralContainers: { type: list, entry_schema: EphemeralContainer, required: false }
      hostAliases: { type: list, entry_schema: HostAlias, required: false }
      hostIPC: { type: boolean, required: false }
      hostNetwork: { type: boolean, required: false }
      hostPID: { type: boolean, required: false }
      hostUsers: { type: boolean, required: false }
      hostname: { type: string, required: false }
      hostnameOverride: { type: string, required: false }
      imagePullSecrets: { type: list, entry_schema: LocalObjectReference, required: false }
      initContainers: { type: list, entry_schema: Container, required: false }
      nodeName: { type: string, required: false }
      nodeSelector: { type: map, entry_schema: string, required: false }
      os: { type: PodOS, required: false }
      overhead: { type: map, entry_schema: Quantity, required: false }
      preemptionPolicy: { type: string, constraints: [ { valid_values: [ Never, PreemptLowerPriority ] } ], required: false }
      priority: { type: integer, required: false }
      priorityClassName: { type: string, required: false }
      readinessGates: { type: list, entry_schema: PodReadinessGate, required: false }
      resourceClaims: { type: list, entry_schema: PodResourceClaim, required: false }
      resources: { type: ResourceRequirements, required: false }
      restartPolicy: { type: string, constraints: [ { valid_values: [ Always, Never, OnFailure ] } ], required: false }
      runtimeClassName: { type: string, required: false }
      schedulerName: { type: string, required: false }
      schedulingGates: { type: list, entry_schema: PodSchedulingGate, required: false }
      securityContext: { type: PodSecurityContext, required: false }
      serviceAccount: { type: string, required: false }
      serviceAccountName: { type: string, required: false }
      setHostnameAsFQDN: { type: boolean, required: false }
      shareProcessNamespace: { type: boolean, required: false }
      subdomain: { type: string, required: false }
      terminationGracePeriodSeconds: { type: integer, required: false }
      tolerations: { type: list, entry_schema: Toleration, required: false }
      topologySpreadConstraints: { type: list, entry_schema: TopologySpreadConstraint, required: false }
      volumes: { type: list, entry_schema: Volume, required: false }

  PodStatus:
    properties:
      conditions: { type: list, entry_schema: PodCondition, required: false }
      containerStatuses: { type: list, entry_schema: ContainerStatus, required: false }
      ephemeralContainerStatuses: { type: list, entry_schema: ContainerStatus, required: false }
      extendedResourceClaimStatus: { type: PodExtendedResourceClaimStatus, required: false }
      hostIP: { type: string, required: false }
      hostIPs: { type: list, entry_schema: HostIP, required: false }
      initContainerStatuses: { type: list, entry_schema: ContainerStatus, required: false }
      message: { type: string, required: false }
      nominatedNodeName: { type: string, required: false }
      observedGeneration: { type: integer, required: false }
      phase: { type: string, constraints: [ { valid_values: [ Failed, Pending, Running, Succeeded, Unknown ] } ], required: false }
      podIP: { type: string, required: false }
      podIPs: { type: list, entry_schema: PodIP, required: false }
      qosClass: { type: string, constraints: [ { valid_values: [ BestEffort, Burstable, Guaranteed ] } ], required: false }
      reason: { type: string, required: false }
      resize: { type: string, required: false }
      resourceClaimStatuses: { type: list, entry_schema: PodResourceClaimStatus, required: false }
      startTime: { type: string, required: false }

  PodTemplateSpec:
    properties:
      metadata: { type: ObjectMeta, required: false }
      spec: { type: PodSpec, required: false }

  PodsMetricSource:
    properties:
      metric: { type: MetricIdentifier }
      target: { type: MetricTarget }

  PodsMetricStatus:
    properties:
      current: { type: MetricValueStatus }
      metric: { type: MetricIdentifier }

  PolicyRule:
    properties:
      apiGroups: { type: list, entry_schema: string, required: false }
      nonResourceURLs: { type: list, entry_schema: string, required: false }
      resourceNames: { type: list, entry_schema: string, required: false }
      resources: { type: list, entry_schema: string, required: false }
      verbs: { type: list, entry_schema: string }

  PolicyRulesWithSubjects:
    properties:
      nonResourceRules: { type: list, entry_schema: NonResourcePolicyRule, required: false }
      resourceRules: { type: list, entry_schema: ResourcePolicyRule, required: false }
      subjects: { type: list, entry_schema: FlowControlSubject }

  PortStatus:
    properties:
      error: { type: string, required: false }
      port: { type: integer }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ] }

  PortworxVolumeSource:
    properties:
      fsType: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      volumeID: { type: string }

  PreferredSchedulingTerm:
    properties:
      preference: { type: NodeSelectorTerm }
      weight: { type: integer }

  PriorityLevelConfigurationCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string, required: false }
      type: { type: string, required: false }

  PriorityLevelConfigurationReference:
    properties:
      name: { type: string }

  PriorityLevelConfigurationSpec:
    properties:
      exempt: { type: ExemptPriorityLevelConfiguration, required: false }
      limited: { type: LimitedPriorityLevelConfiguration, required: false }
      type: { type: string }

  PriorityLevelConfigurationStatus:
    properties:
      conditions: { type: list, entry_schema: PriorityLevelConfigurationCondition, required: false }

  Probe:
    properties:
      exec: { type: ExecAction, required: false }
      failureThreshold: { type: integer, required: false }
      grpc: { type: GRPCAction, required: false }
      httpGet: { type: HTTPGetAction, required: false }
      initialDelaySeconds: { type: integer, required: false }
      periodSeconds: { type: integer, required: false }
      successThreshold: { type: integer, required: false }
      tcpSocket: { type: TCPSocketAction, required: false }
      terminationGracePeriodSeconds: { type: integer, required: false }
      timeoutSeconds: { type: integer, required: false }

  ProjectedVolumeSource:
    properties:
      defaultMode: { type: integer, required: false }
      sources: { type: list, entry_schema: VolumeProjection, required: false }

  QueuingConfiguration:
    properties:
      handSize: { type: integer, required: false }
      queueLengthLimit: { type: integer, required: false }
      queues: { type: integer, required: false }

  QuobyteVolumeSource:
    properties:
      group: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      registry: { type: string }
      tenant: { type: string, required: false }
      user: { type: string, required: false }
      volume: { type: string }

  RBDPersistentVolumeSource:
    properties:
      fsType: { type: string, required: false }
      image: { type: string }
      keyring: { type: string, required: false }
      monitors: { type: list, entry_schema: string }
      pool: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: SecretReference, required: false }
      user: { type: string, required: false }

  RBDVolumeSource:
    properties:
      fsType: { type: string, required: false }
      image: { type: string }
      keyring: { type: string, required: false }
      monitors: { type: list, entry_schema: string }
      pool: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference, required: false }
      user: { type: string, required: false }

  ReplicaSetCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  ReplicaSetSpec:
    properties:
      minReadySeconds: { type: integer, required: false }
      replicas: { type: Count, required: false }
      selector: { type: LabelSelector, required: false }
      template: { type: PodTemplateSpec, required: false }

  ReplicaSetStatus:
    properties:
      availableReplicas: { type: integer, required: false }
      conditions: { type: list, entry_schema: ReplicaSetCondition, required: false }
      fullyLabeledReplicas: { type: integer, required: false }
      observedGeneration: { type: integer, required: false }
      readyReplicas: { type: integer, required: false }
      replicas: { type: integer }
      terminatingReplicas: { type: integer, required: false }

  ReplicationControllerCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  ReplicationControllerSpec:
    properties:
      minReadySeconds: { type: integer, required: false }
      replicas: { type: Count, required: false }
      selector: { type: map, entry_schema: string, required: false }
      template: { type: PodTemplateSpec, required: false }

  ReplicationControllerStatus:
    properties:
      availableReplicas: { type: integer, required: false }
      conditions: { type: list, entry_schema: ReplicationControllerCondition, required: false }
      fullyLabeledReplicas: { type: integer, required: false }
      observedGeneration: { type: integer, required: false }
      readyReplicas: { type: integer, required: false }
      replicas: { type: integer }

  ResourceAttributes:
    properties:
      fieldSelector: { type: FieldSelectorAttributes, required: false }
      group: { type: string, required: false }
      labelSelector: { type: LabelSelectorAttributes, required: false }
      name: { type: string, required: false }
      namespace: { type: string, required: false }
      resource: { type: string, required: false }
      subresource: { type: string, required: false }
      verb: { type: string, required: false }
      version: { type: string, required: false }

  ResourceClaim:
    properties:
      name: { type: string }
      request: { type: string, required: false }

  ResourceClaimConsumerReference:
    properties:
      apiGroup: { type: string, required: false }
      name: { type: string }
      resource: { type: string }
      uid: { type: string }

  ResourceClaimSpec:
    properties:
      devices: { type: DeviceClaim, required: false }

  ResourceClaimStatus:
    properties:
      allocation: { type: AllocationResult, required: false }
      devices: { type: list, entry_schema: AllocatedDeviceStatus, required: false }
      reservedFor: { type: list, entry_schema: ResourceClaimConsumerReference, required: false }

  ResourceClaimTemplateSpec:
    properties:
      metadata: { type: ObjectMeta, required: false }
      spec: { type: ResourceClaimSpec }

  ResourceFieldSelector:
    properties:
      containerName: { type: string, required: false }
      divisor: { type: Quantity, required: false }
      resource: { type: string }

  ResourceHealth:
    properties:
      health: { type: string, required: false }
      resourceID: { type: string }

  ResourceMetricSource:
    properties:
      name: { type: string }
      target: { type: MetricTarget }

  ResourceMetricStatus:
    properties:
      current: { type: MetricValueStatus }
      name: { type: string }

  ResourcePolicyRule:
    properties:
      apiGroups: { type: list, entry_schema: string }
      clusterScope: { type: boolean, required: false }
      namespaces: { type: list, entry_schema: string, required: false }
      resources: { type: list, entry_schema: string }
      verbs: { type: list, entry_schema: string }

  ResourcePool:
    properties:
      generation: { type: integer }
      name: { type: string }
      resourceSliceCount: { type: integer }

  ResourceQuotaSpec:
    properties:
      hard: { type: map, entry_schema: Quantity, required: false }
      scopeSelector: { type: ScopeSelector, required: false }
      scopes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ BestEffort, CrossNamespacePodAffinity, NotBestEffort, NotTerminating, PriorityClass, Terminating, VolumeAttributesClass ] } ] }, required: false }

  ResourceQuotaStatus:
    properties:
      hard: { type: map, entry_schema: Quantity, required: false }
      used: { type: map, entry_schema: Quantity, required: false }

  ResourceRequirements:
    properties:
      claims: { type: list, entry_schema: ResourceClaim, required: false }
      limits: { type: map, entry_schema: Quantity, required: false }
      requests: { type: map, entry_schema: Quantity, required: false }

  ResourceRule:
    properties:
      apiGroups: { type: list, entry_schema: string, required: false }
      resourceNames: { type: list, entry_schema: string, required: false }
      resources: { type: list, entry_schema: string, required: false }
      verbs: { type: list, entry_schema: string }

  ResourceSliceSpec:
    properties:
      allNodes: { type: boolean, required: false }
      devices: { type: list, entry_schema: Device, required: false }
      driver: { type: string }
      nodeName: { type: string, required: false }
      nodeSelector: { type: NodeSelector, required: false }
      perDeviceNodeSelection: { type: boolean, required: false }
      pool: { type: ResourcePool }
      sharedCounters: { type: list, entry_schema: CounterSet, required: false }

  ResourceStatus:
    properties:
      name: { type: string }
      resources: { type: list, entry_schema: ResourceHealth, required: false }

  RoleRef:
    properties:
      apiGroup: { type: string }
      kind: { type: string }
      name: { type: string }

  RollingUpdateDaemonSet:
    properties:
      maxSurge: { type: Amount, required: false }
      maxUnavailable: { type: Amount, required: false }

  RollingUpdateDeployment:
    properties:
      maxSurge: { type: Amount, required: false }
      maxUnavailable: { type: Amount, required: false }

  RollingUpdateStatefulSetStrategy:
    properties:
      maxUnavailable: { type: Amount, required: false }
      partition: { type: integer, required: false }

  RuleWithOperations:
    properties:
      apiGroups: { type: list, entry_schema: string, required: false }
      apiVersions: { type: list, entry_schema: string, required: false }
      operations: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ "*", CONNECT, CREATE, DELETE, UPDATE ] } ] }, required: false }
      resources: { type: list, entry_schema: string, required: false }
      scope: { type: string, required: false }

  SELinuxOptions:
    properties:
      level: { type: string, required: false }
      role: { type: string, required: false }
      type: { type: string, required: false }
      user: { type: string, required: false }

  ScaleIOPersistentVolumeSource:
    properties:
      fsType: { type: string, required: false }
      gateway: { type: string }
      protectionDomain: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: SecretReference }
      sslEnabled: { type: boolean, required: false }
      storageMode: { type: string, required: false }
      storagePool: { type: string, required: false }
      system: { type: string }
      volumeName: { type: string, required: false }

  ScaleIOVolumeSource:
    properties:
      fsType: { type: string, required: false }
      gateway: { type: string }
      protectionDomain: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference }
      sslEnabled: { type: boolean, required: false }
      storageMode: { type: string, required: false }
      storagePool: { type: string, required: false }
      system: { type: string }
      volumeName: { type: string, required: false }

  Scheduling:
    properties:
      nodeSelector: { type: map, entry_schema: string, required: false }
      tolerations: { type: list, entry_schema: Toleration, required: false }

  ScopeSelector:
    properties:
      matchExpressions: { type: list, entry_schema: ScopedResourceSelectorRequirement, required: false }

  ScopedResourceSelectorRequirement:
    properties:
      operator: { type: string, constraints: [ { valid_values: [ DoesNotExist, Exists, In, NotIn ] } ] }
      scopeName: { type: string, constraints: [ { valid_values: [ BestEffort, CrossNamespacePodAffinity, NotBestEffort, NotTerminating, PriorityClass, Terminating, VolumeAttributesClass ] } ] }
      values: { type: list, entry_schema: string, required: false }

  SeccompProfile:
    properties:
      localhostProfile: { type: string, required: false }
      type: { type: string, constraints: [ { valid_values: [ Localhost, RuntimeDefault, Unconfined ] } ] }

  SecretEnvSource:
    properties:
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  SecretKeySelector:
    properties:
      key: { type: string }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  SecretProjection:
    properties:
      items: { type: list, entry_schema: KeyToPath, required: false }
      name: { type: string, required: false }
      optional: { type: boolean, required: false }

  SecretReference:
    properties:
      name: { type: string, required: false }
      namespace: { type: string, required: false }

  SecretVolumeSource:
    properties:
      defaultMode: { type: integer, required: false }
      items: { type: list, entry_schema: KeyToPath, required: false }
      optional: { type: boolean, required: false }
      secretName: { type: string, required: false }

  SecurityContext:
    properties:
      allowPrivilegeEscalation: { type: boolean, required: false }
      appArmorProfile: { type: AppArmorProfile, required: false }
      capabilities: { type: Capabilities, required: false }
      privileged: { type: boolean, required: false }
      procMount: { type: string, constraints: [ { valid_values: [ Default, Unmasked ] } ], required: false }
      readOnlyRootFilesystem: { type: boolean, required: false }
      runAsGroup: { type: integer, required: false }
      runAsNonRoot: { type: boolean, required: false }
      runAsUser: { type: integer, required: false }
      seLinuxOptions: { type: SELinuxOptions, required: false }
      seccompProfile: { type: SeccompProfile, required: false }
      windowsOptions: { type: WindowsSecurityContextOptions, required: false }

  SelectableField:
    properties:
      jsonPath: { type: string }

  SelfSubjectAccessReviewSpec:
    properties:
      nonResourceAttributes: { type: NonResourceAttributes, required: false }
      resourceAttributes: { type: ResourceAttributes, required: false }

  SelfSubjectReviewStatus:
    properties:
      userInfo: { type: UserInfo, required: false }

  SelfSubjectRulesReviewSpec:
    properties:
      namespace: { type: string, required: false }

  ServiceAccountSubject:
    properties:
      name: { type: string }
      namespace: { type: string }

  ServiceAccountTokenProjection:
    properties:
      audience: { type: string, required: false }
      expirationSeconds: { type: integer, required: false }
      path: { type: string }

  ServiceBackendPort:
    properties:
      name: { type: string, required: false }
      number: { type: integer, required: false }

  ServiceCIDRSpec:
    properties:
      cidrs: { type: list, entry_schema: string, required: false }

  ServiceCIDRStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }

  ServicePort:
    properties:
      appProtocol: { type: string, required: false }
      name: { type: string, required: false }
      nodePort: { type: integer, required: false }
      port: { type: Port }
      protocol: { type: string, constraints: [ { valid_values: [ SCTP, TCP, UDP ] } ], required: false }
      targetPort: { type: PortOrServiceName, required: false }

  ServiceSpec:
    properties:
      allocateLoadBalancerNodePorts: { type: boolean, required: false }
      clusterIP: { type: string, required: false }
      clusterIPs: { type: list, entry_schema: string, required: false }
      externalIPs: { type: list, entry_schema: string, required: false }
      externalName: { type: string, required: false }
      externalTrafficPolicy: { type: string, constraints: [ { valid_values: [ Cluster, Local ] } ], required: false }
      healthCheckNodePort: { type: integer, required: false }
      internalTrafficPolicy: { type: string, constraints: [ { valid_values: [ Cluster, Local ] } ], required: false }
      ipFamilies: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ "", IPv4, IPv6 ] } ] }, required: false }
      ipFamilyPolicy: { type: string, constraints: [ { valid_values: [ PreferDualStack, RequireDualStack, SingleStack ] } ], required: false }
      loadBalancerClass: { type: string, required: false }
      loadBalancerIP: { type: string, required: false }
      loadBalancerSourceRanges: { type: list, entry_schema: string, required: false }
      ports: { type: list, entry_schema: ServicePort, required: false }
      publishNotReadyAddresses: { type: boolean, required: false }
      selector: { type: map, entry_schema: string, required: false }
      sessionAffinity: { type: string, constraints: [ { valid_values: [ ClientIP, None ] } ], required: false }
      sessionAffinityConfig: { type: SessionAffinityConfig, required: false }
      trafficDistribution: { type: string, required: false }
      type: { type: string, constraints: [ { valid_values: [ ClusterIP, ExternalName, LoadBalancer, NodePort ] } ], required: false }

  ServiceStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }
      loadBalancer: { type: LoadBalancerStatus, required: false }

  SessionAffinityConfig:
    properties:
      clientIP: { type: ClientIPConfig, required: false }

  SleepAction:
    properties:
      seconds: { type: integer }

  StatefulSetCondition:
    properties:
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  StatefulSetOrdinals:
    properties:
      start: { type: integer, required: false }

  StatefulSetPersistentVolumeClaimRetentionPolicy:
    properties:
      whenDeleted: { type: string, required: false }
      whenScaled: { type: string, required: false }

  StatefulSetSpec:
    properties:
      minReadySeconds: { type: integer, required: false }
      ordinals: { type: StatefulSetOrdinals, required: false }
      persistentVolumeClaimRetentionPolicy: { type: StatefulSetPersistentVolumeClaimRetentionPolicy, required: false }
      podManagementPolicy: { type: string, constraints: [ { valid_values: [ OrderedReady, Parallel ] } ], required: false }
      replicas: { type: Count, required: false }
      revisionHistoryLimit: { type: integer, required: false }
      selector: { type: LabelSelector, required: false }
      serviceName: { type: string, required: false }
      template: { type: PodTemplateSpec }
      updateStrategy: { type: StatefulSetUpdateStrategy, required: false }
      volumeClaimTemplates: { type: list, entry_schema: PersistentVolumeClaim, required: false }

  StatefulSetStatus:
    properties:
      availableReplicas: { type: integer, required: false }
      collisionCount: { type: integer, required: false }
      conditions: { type: list, entry_schema: StatefulSetCondition, required: false }
      currentReplicas: { type: integer, required: false }
      currentRevision: { type: string, required: false }
      observedGeneration: { type: integer, required: false }
      readyReplicas: { type: integer, required: false }
      replicas: { type: integer }
      updateRevision: { type: string, required: false }
      updatedReplicas: { type: integer, required: false }

  StatefulSetUpdateStrategy:
    properties:
      rollingUpdate: { type: RollingUpdateStatefulSetStrategy, required: false }
      type: { type: string, constraints: [ { valid_values: [ OnDelete, RollingUpdate ] } ], required: false }

  StorageOSPersistentVolumeSource:
    properties:
      fsType: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: ObjectReference, required: false }
      volumeName: { type: string, required: false }
      volumeNamespace: { type: string, required: false }

  StorageOSVolumeSource:
    properties:
      fsType: { type: string, required: false }
      readOnly: { type: boolean, required: false }
      secretRef: { type: LocalObjectReference, required: false }
      volumeName: { type: string, required: false }
      volumeNamespace: { type: string, required: false }

  Subject:
    properties:
      apiGroup: { type: string, required: false }
      kind: { type: string }
      name: { type: string }
      namespace: { type: string, required: false }

  SubjectAccessReviewSpec:
    properties:
      extra: { type: map, entry_schema: StringList, required: false }
      groups: { type: list, entry_schema: string, required: false }
      nonResourceAttributes: { type: NonResourceAttributes, required: false }
      resourceAttributes: { type: ResourceAttributes, required: false }
      uid: { type: string, required: false }
      user: { type: string, required: false }

  SubjectAccessReviewStatus:
    properties:
      allowed: { type: boolean }
      denied: { type: boolean, required: false }
      evaluationError: { type: string, required: false }
      reason: { type: string, required: false }

  SubjectRulesReviewStatus:
    properties:
      evaluationError: { type: string, required: false }
      incomplete: { type: boolean }
      nonResourceRules: { type: list, entry_schema: NonResourceRule }
      resourceRules: { type: list, entry_schema: ResourceRule }

  SuccessPolicy:
    properties:
      rules: { type: list, entry_schema: SuccessPolicyRule }

  SuccessPolicyRule:
    properties:
      succeededCount: { type: integer, required: false }
      succeededIndexes: { type: string, required: false }

  Sysctl:
    properties:
      name: { type: string }
      value: { type: string }

  TCPSocketAction:
    properties:
      host: { type: string, required: false }
      port: { type: PortOrServiceName }

  Taint:
    properties:
      effect: { type: string, constraints: [ { valid_values: [ NoExecute, NoSchedule, PreferNoSchedule ] } ] }
      key: { type: string }
      timeAdded: { type: string, required: false }
      value: { type: string, required: false }

  TokenRequest:
    properties:
      audience: { type: string }
      expirationSeconds: { type: integer, required: false }

  TokenReviewSpec:
    properties:
      audiences: { type: list, entry_schema: string, required: false }
      token: { type: string, required: false }

  TokenReviewStatus:
    properties:
      audiences: { type: list, entry_schema: string, required: false }
      authenticated: { type: boolean, required: false }
      error: { type: string, required: false }
      user: { type: UserInfo, required: false }

  Toleration:
    properties:
      effect: { type: string, constraints: [ { valid_values: [ NoExecute, NoSchedule, PreferNoSchedule ] } ], required: false }
      key: { type: string, required: false }
      operator: { type: string, constraints: [ { valid_values: [ Equal, Exists ] } ], required: false }
      tolerationSeconds: { type: integer, required: false }
      value: { type: string, required: false }

  TopologySelectorLabelRequirement:
    properties:
      key: { type: string }
      values: { type: list, entry_schema: string }

  TopologySelectorTerm:
    properties:
      matchLabelExpressions: { type: list, entry_schema: TopologySelectorLabelRequirement, required: false }

  TopologySpreadConstraint:
    properties:
      labelSelector: { type: LabelSelector, required: false }
      matchLabelKeys: { type: list, entry_schema: string, required: false }
      maxSkew: { type: integer }
      minDomains: { type: integer, required: false }
      nodeAffinityPolicy: { type: string, constraints: [ { valid_values: [ Honor, Ignore ] } ], required: false }
      nodeTaintsPolicy: { type: string, constraints: [ { valid_values: [ Honor, Ignore ] } ], required: false }
      topologyKey: { type: string }
      whenUnsatisfiable: { type: string, constraints: [ { valid_values: [ DoNotSchedule, ScheduleAnyway ] } ] }

  TypeChecking:
    properties:
      expressionWarnings: { type: list, entry_schema: ExpressionWarning, required: false }

  TypedLocalObjectReference:
    properties:
      apiGroup: { type: string, required: false }
      kind: { type: string }
      name: { type: string }

  TypedObjectReference:
    properties:
      apiGroup: { type: string, required: false }
      kind: { type: string }
      name: { type: string }
      namespace: { type: string, required: false }

  UncountedTerminatedPods:
    properties:
      failed: { type: list, entry_schema: string, required: false }
      succeeded: { type: list, entry_schema: string, required: false }

  UserInfo:
    properties:
      extra: { type: map, entry_schema: StringList, required: false }
      groups: { type: list, entry_schema: string, required: false }
      uid: { type: string, required: false }
      username: { type: string, required: false }

  UserSubject:
    properties:
      name: { type: string }

  ValidatingAdmissionPolicyBindingSpec:
    properties:
      matchResources: { type: MatchResources, required: false }
      paramRef: { type: ParamRef, required: false }
      policyName: { type: string, required: false }
      validationActions: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ Audit, Deny, Warn ] } ] }, required: false }

  ValidatingAdmissionPolicySpec:
    properties:
      auditAnnotations: { type: list, entry_schema: AuditAnnotation, required: false }
      failurePolicy: { type: string, constraints: [ { valid_values: [ Fail, Ignore ] } ], required: false }
      matchConditions: { type: list, entry_schema: MatchCondition, required: false }
      matchConstraints: { type: MatchResources, required: false }
      paramKind: { type: ParamKind, required: false }
      validations: { type: list, entry_schema: Validation, required: false }
      variables: { type: list, entry_schema: Variable, required: false }

  ValidatingAdmissionPolicyStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }
      observedGeneration: { type: integer, required: false }
      typeChecking: { type: TypeChecking, required: false }

  ValidatingWebhook:
    properties:
      admissionReviewVersions: { type: list, entry_schema: string }
      clientConfig: { type: AdmissionRegistrationWebhookClientConfig }
      failurePolicy: { type: string, constraints: [ { valid_values: [ Fail, Ignore ] } ], required: false }
      matchConditions: { type: list, entry_schema: MatchCondition, required: false }
      matchPolicy: { type: string, constraints: [ { valid_values: [ Equivalent, Exact ] } ], required: false }
      name: { type: string }
      namespaceSelector: { type: LabelSelector, required: false }
      objectSelector: { type: LabelSelector, required: false }
      rules: { type: list, entry_schema: RuleWithOperations, required: false }
      sideEffects: { type: string, constraints: [ { valid_values: [ None, NoneOnDryRun, Some, Unknown ] } ] }
      timeoutSeconds: { type: integer, required: false }

  Validation:
    properties:
      expression: { type: string }
      message: { type: string, required: false }
      messageExpression: { type: string, required: false }
      reason: { type: string, required: false }

  ValidationRule:
    properties:
      fieldPath: { type: string, required: false }
      message: { type: string, required: false }
      messageExpression: { type: string, required: false }
      optionalOldSelf: { type: boolean, required: false }
      reason: { type: string, constraints: [ { valid_values: [ FieldValueDuplicate, FieldValueForbidden, FieldValueInvalid, FieldValueRequired ] } ], required: false }
      rule: { type: string }

  Variable:
    properties:
      expression: { type: string }
      name: { type: string }

  Volume:
    properties:
      awsElasticBlockStore: { type: AWSElasticBlockStoreVolumeSource, required: false }
      azureDisk: { type: AzureDiskVolumeSource, required: false }
      azureFile: { type: AzureFileVolumeSource, required: false }
      cephfs: { type: CephFSVolumeSource, required: false }
      cinder: { type: CinderVolumeSource, required: false }
      configMap: { type: ConfigMapVolumeSource, required: false }
      csi: { type: CSIVolumeSource, required: false }
      downwardAPI: { type: DownwardAPIVolumeSource, required: false }
      emptyDir: { type: EmptyDirVolumeSource, required: false }
      ephemeral: { type: EphemeralVolumeSource, required: false }
      fc: { type: FCVolumeSource, required: false }
      flexVolume: { type: FlexVolumeSource, required: false }
      flocker: { type: FlockerVolumeSource, required: false }
      gcePersistentDisk: { type: GCEPersistentDiskVolumeSource, required: false }
      gitRepo: { type: GitRepoVolumeSource, required: false }
      glusterfs: { type: GlusterfsVolumeSource, required: false }
      hostPath: { type: HostPathVolumeSource, required: false }
      image: { type: ImageVolumeSource, required: false }
      iscsi: { type: ISCSIVolumeSource, required: false }
      name: { type: string }
      nfs: { type: NFSVolumeSource, required: false }
      persistentVolumeClaim: { type: PersistentVolumeClaimVolumeSource, required: false }
      photonPersistentDisk: { type: PhotonPersistentDiskVolumeSource, required: false }
      portworxVolume: { type: PortworxVolumeSource, required: false }
      projected: { type: ProjectedVolumeSource, required: false }
      quobyte: { type: QuobyteVolumeSource, required: false }
      rbd: { type: RBDVolumeSource, required: false }
      scaleIO: { type: ScaleIOVolumeSource, required: false }
      secret: { type: SecretVolumeSource, required: false }
      storageos: { type: StorageOSVolumeSource, required: false }
      vsphereVolume: { type: VsphereVirtualDiskVolumeSource, required: false }

  VolumeAttachmentSource:
    properties:
      inlineVolumeSpec: { type: PersistentVolumeSpec, required: false }
      persistentVolumeName: { type: string, required: false }

  VolumeAttachmentSpec:
    properties:
      attacher: { type: string }
      nodeName: { type: string }
      source: { type: VolumeAttachmentSource }

  VolumeAttachmentStatus:
    properties:
      attachError: { type: VolumeError, required: false }
      attached: { type: boolean }
      attachmentMetadata: { type: map, entry_schema: string, required: false }
      detachError: { type: VolumeError, required: false }

  VolumeDevice:
    properties:
      devicePath: { type: string }
      name: { type: string }

  VolumeError:
    properties:
      errorCode: { type: integer, required: false }
      message: { type: string, required: false }
      time: { type: string, required: false }

  VolumeMount:
    properties:
      mountPath: { type: string }
      mountPropagation: { type: string, constraints: [ { valid_values: [ Bidirectional, HostToContainer, None ] } ], required: false }
      name: { type: string }
      readOnly: { type: boolean, required: false }
      recursiveReadOnly: { type: string, required: false }
      subPath: { type: string, required: false }
      subPathExpr: { type: string, required: false }

  VolumeMountStatus:
    properties:
      mountPath: { type: string }
      name: { type: string }
      readOnly: { type: boolean, required: false }
      recursiveReadOnly: { type: string, required: false }

  VolumeNodeAffinity:
    properties:
      required: { type: NodeSelector, required: false }

  VolumeNodeResources:
    properties:
      count: { type: integer, required: false }

  VolumeProjection:
    properties:
      clusterTrustBundle: { type: ClusterTrustBundleProjection, required: false }
      configMap: { type: ConfigMapProjection, required: false }
      downwardAPI: { type: DownwardAPIProjection, required: false }
      podCertificate: { type: PodCertificateProjection, required: false }
      secret: { type: SecretProjection, required: false }
      serviceAccountToken: { type: ServiceAccountTokenProjection, required: false }

  VolumeResourceRequirements:
    properties:
      limits: { type: map, entry_schema: Quantity, required: false }
      requests: { type: map, entry_schema: Quantity, required: false }

  VsphereVirtualDiskVolumeSource:
    properties:
      fsType: { type: string, required: false }
      storagePolicyID: { type: string, required: false }
      storagePolicyName: { type: string, required: false }
      volumePath: { type: string }

  WebhookClientConfig:
    properties:
      caBundle: { type: string, required: false }
      service: { type: APIExtensionsServiceReference, required: false }
      url: { type: string, required: false }

  WebhookConversion:
    properties:
      clientConfig: { type: WebhookClientConfig, required: false }
      conversionReviewVersions: { type: list, entry_schema: string }

  WeightedPodAffinityTerm:
    properties:
      podAffinityTerm: { type: PodAffinityTerm }
      weight: { type: integer }

  WindowsSecurityContextOptions:
    properties:
      gmsaCredentialSpec: { type: string, required: false }
      gmsaCredentialSpecName: { type: string, required: false }
      hostProcess: { type: boolean, required: false }
      runAsUserName: { type: string, required: false }
