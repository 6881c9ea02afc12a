# Code generated from KubeVirt v1.6.0. DO NOT EDIT.
tosca_definitions_version: tosca_simple_yaml_1_3

namespace: cloud.puccini.kubevirt

imports:
- { file: ../../kubernetes/1.0/data.yaml, namespace_prefix: k8s }

capability_types:

  KubeVirt:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
    properties:
      spec: { type: KubeVirtSpec }
    attributes:
      status: { type: KubeVirtStatus }

  VirtualMachine:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
      turandot.pods: spec.template.metadata
    properties:
      spec: { type: VirtualMachineSpec }
    attributes:
      status: { type: VirtualMachineStatus }

  VirtualMachineInstance:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
      turandot.pods: metadata
    properties:
      spec: { type: VirtualMachineInstanceSpec }
    attributes:
      status: { type: VirtualMachineInstanceStatus }

  VirtualMachineInstanceMigration:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
    properties:
      spec: { type: VirtualMachineInstanceMigrationSpec }
    attributes:
      status: { type: VirtualMachineInstanceMigrationStatus }

  VirtualMachineInstancePreset:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
    properties:
      spec: { type: VirtualMachineInstancePresetSpec, required: false }
    attributes:
      status: { type: k8s:JSON }

  VirtualMachineInstanceReplicaSet:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: kubevirt.io/v1
      turandot.pods: spec.template.metadata
      turandot.selector: spec.selector.matchLabels
    properties:
      spec: { type: VirtualMachineInstanceReplicaSetSpec }
    attributes:
      status: { type: VirtualMachineInstanceReplicaSetStatus }

  VirtualMachineRestore:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: snapshot.kubevirt.io/v1beta1
    properties:
      spec: { type: VirtualMachineRestoreSpec }
    attributes:
      status: { type: VirtualMachineRestoreStatus }

  VirtualMachineSnapshot:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: snapshot.kubevirt.io/v1beta1
    properties:
      spec: { type: VirtualMachineSnapshotSpec }
    attributes:
      status: { type: VirtualMachineSnapshotStatus }

  VirtualMachineSnapshotContent:
    derived_from: k8s:Resource
    metadata:
      turandot.apiVersion: snapshot.kubevirt.io/v1beta1
    properties:
      spec: { type: VirtualMachineSnapshotContentSpec }
    attributes:
      status: { type: VirtualMachineSnapshotContentStatus }

data_types:

  ACPI:
    properties:
      msdmNameRef: { type: string, required: false }
      slicNameRef: { type: string, required: false }

  AccessCredential:
    properties:
      sshPublicKey: { type: SSHPublicKeyAccessCredential, required: false }
      userPassword: { type: UserPasswordAccessCredential, required: false }

  AccessCredentialSecretSource:
    properties:
      secretName: { type: string }

  AddVolumeOptions:
    properties:
      disk: { type: Disk }
      dryRun: { type: list, entry_schema: string, required: false }
      name: { type: string }
      volumeSource: { type: HotplugVolumeSource }

  ArchConfiguration:
    properties:
      amd64: { type: ArchSpecificConfiguration, required: false }
      arm64: { type: ArchSpecificConfiguration, required: false }
      defaultArchitecture: { type: string, required: false }
      ppc64le: { type: ArchSpecificConfiguration, required: false }

  ArchSpecificConfiguration:
    properties:
      emulatedMachines: { type: list, entry_schema: string, required: false }
      machineType: { type: string, required: false }
      ovmfPath: { type: string, required: false }

  BIOS:
    properties:
      useSerial: { type: boolean, required: false }

  BlockSize:
    properties:
      custom: { type: CustomBlockSize, required: false }
      matchVolume: { type: FeatureState, required: false }

  Bootloader:
    properties:
      bios: { type: BIOS, required: false }
      efi: { type: EFI, required: false }

  CDRomTarget:
    properties:
      bus: { type: string, required: false }
      readonly: { type: boolean, required: false }
      tray: { type: string, required: false }

  CPU:
    properties:
      cores: { type: integer, required: false }
      dedicatedCpuPlacement: { type: boolean, required: false }
      features: { type: list, entry_schema: CPUFeature, required: false }
      isolateEmulatorThread: { type: boolean, required: false }
      maxSockets: { type: integer, required: false }
      model: { type: string, required: false }
      numa: { type: NUMA, required: false }
      realtime: { type: Realtime, required: false }
      sockets: { type: integer, required: false }
      threads: { type: integer, required: false }

  CPUFeature:
    properties:
      name: { type: string }
      policy: { type: string, required: false }

  CPUTopology:
    properties:
      cores: { type: integer, required: false }
      sockets: { type: integer, required: false }
      threads: { type: integer, required: false }

  CertConfig:
    properties:
      duration: { type: string, required: false }
      renewBefore: { type: string, required: false }

  Chassis:
    properties:
      asset: { type: string, required: false }
      manufacturer: { type: string, required: false }
      serial: { type: string, required: false }
      sku: { type: string, required: false }
      version: { type: string, required: false }

  Clock:
    properties:
      timer: { type: Timer, required: false }
      timezone: { type: string, required: false }
      utc: { type: ClockOffsetUTC, required: false }

  ClockOffsetUTC:
    properties:
      offsetSeconds: { type: integer, required: false }

  CloudInitConfigDriveSource:
    properties:
      networkData: { type: string, required: false }
      networkDataBase64: { type: string, required: false }
      networkDataSecretRef: { type: k8s:LocalObjectReference, required: false }
      secretRef: { type: k8s:LocalObjectReference, required: false }
      userData: { type: string, required: false }
      userDataBase64: { type: string, required: false }

  CloudInitNoCloudSource:
    properties:
      networkData: { type: string, required: false }
      networkDataBase64: { type: string, required: false }
      networkDataSecretRef: { type: k8s:LocalObjectReference, required: false }
      secretRef: { type: k8s:LocalObjectReference, required: false }
      userData: { type: string, required: false }
      userDataBase64: { type: string, required: false }

  CommonInstancetypesDeployment:
    properties:
      enabled: { type: boolean, required: false }

  ComponentConfig:
    properties:
      nodePlacement: { type: NodePlacement, required: false }
      replicas: { type: integer, required: false }

  Condition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  ConfigMapVolumeSource:
    properties:
      name: { type: string, required: false }
      optional: { type: boolean, required: false }
      volumeLabel: { type: string, required: false }

  ContainerDiskInfo:
    properties:
      checksum: { type: integer, required: false }

  ContainerDiskSource:
    properties:
      image: { type: string }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      imagePullSecret: { type: string, required: false }
      path: { type: string, required: false }

  ControllerRevisionRef:
    properties:
      name: { type: string, required: false }

  CustomBlockSize:
    properties:
      logical: { type: integer }
      physical: { type: integer }

  CustomProfile:
    properties:
      localhostProfile: { type: string, required: false }
      runtimeDefaultProfile: { type: boolean, required: false }

  CustomizeComponents:
    properties:
      flags: { type: Flags, required: false }
      patches: { type: list, entry_schema: CustomizeComponentsPatch, required: false }

  CustomizeComponentsPatch:
    properties:
      patch: { type: string }
      resourceName: { type: string }
      resourceType: { type: string }
      type: { type: string }

  DHCPOptions:
    properties:
      bootFileName: { type: string, required: false }
      ntpServers: { type: list, entry_schema: string, required: false }
      privateOptions: { type: list, entry_schema: DHCPPrivateOptions, required: false }
      tftpServerName: { type: string, required: false }

  DHCPPrivateOptions:
    properties:
      option: { type: integer }
      value: { type: string }

  DataVolumeCheckpoint:
    properties:
      current: { type: string }
      previous: { type: string }

  DataVolumeSource:
    properties:
      blank: { type: k8s:JSON, required: false }
      gcs: { type: DataVolumeSourceGCS, required: false }
      http: { type: DataVolumeSourceHTTP, required: false }
      imageio: { type: DataVolumeSourceImageIO, required: false }
      pvc: { type: DataVolumeSourcePVC, required: false }
      registry: { type: DataVolumeSourceRegistry, required: false }
      s3: { type: DataVolumeSourceS3, required: false }
      snapshot: { type: DataVolumeSourceSnapshot, required: false }
      upload: { type: k8s:JSON, required: false }
      vddk: { type: DataVolumeSourceVDDK, required: false }

  DataVolumeSource2:
    properties:
      hotpluggable: { type: boolean, required: false }
      name: { type: string }

  DataVolumeSourceGCS:
    properties:
      secretRef: { type: string, required: false }
      url: { type: string }

  DataVolumeSourceHTTP:
    properties:
      certConfigMap: { type: string, required: false }
      extraHeaders: { type: list, entry_schema: string, required: false }
      secretExtraHeaders: { type: list, entry_schema: string, required: false }
      secretRef: { type: string, required: false }
      url: { type: string }

  DataVolumeSourceImageIO:
    properties:
      certConfigMap: { type: string, required: false }
      diskId: { type: string }
      secretRef: { type: string, required: false }
      url: { type: string }

  DataVolumeSourcePVC:
    properties:
      name: { type: string }
      namespace: { type: string }

  DataVolumeSourceRef:
    properties:
      kind: { type: string }
      name: { type: string }
      namespace: { type: string, required: false }

  DataVolumeSourceRegistry:
    properties:
      certConfigMap: { type: string, required: false }
      imageStream: { type: string, required: false }
      pullMethod: { type: string, required: false }
      secretRef: { type: string, required: false }
      url: { type: string, required: false }

  DataVolumeSourceS3:
    properties:
      certConfigMap: { type: string, required: false }
      secretRef: { type: string, required: false }
      url: { type: string }

  DataVolumeSourceSnapshot:
    properties:
      name: { type: string }
      namespace: { type: string }

  DataVolumeSourceVDDK:
    properties:
      backingFile: { type: string, required: false }
      initImageURL: { type: string, required: false }
      secretRef: { type: string, required: false }
      thumbprint: { type: string, required: false }
      url: { type: string, required: false }
      uuid: { type: string, required: false }

  DataVolumeSpec:
    properties:
      checkpoints: { type: list, entry_schema: DataVolumeCheckpoint, required: false }
      contentType: { type: string, required: false }
      finalCheckpoint: { type: boolean, required: false }
      preallocation: { type: boolean, required: false }
      priorityClassName: { type: string, required: false }
      pvc: { type: k8s:PersistentVolumeClaimSpec, required: false }
      source: { type: DataVolumeSource, required: false }
      sourceRef: { type: DataVolumeSourceRef, required: false }
      storage: { type: StorageSpec, required: false }

  DataVolumeTemplateSpec:
    properties:
      apiVersion: { type: string, required: false }
      kind: { type: string, required: false }
      metadata: { type: k8s:ObjectMeta, required: false }
      spec: { type: DataVolumeSpec }
      status: { type: k8s:JSON, required: false }

  DeveloperConfiguration:
    properties:
      clusterProfiler: { type: boolean, required: false }
      cpuAllocationRatio: { type: integer, required: false }
      diskVerification: { type: DiskVerification, required: false }
      featureGates: { type: list, entry_schema: string, required: false }
      logVerbosity: { type: LogVerbosity, required: false }
      memoryOvercommit: { type: integer, required: false }
      minimumClusterTSCFrequency: { type: integer, required: false }
      minimumReservePVCBytes: { type: integer, required: false }
      nodeSelectors: { type: map, entry_schema: string, required: false }
      pvcTolerateLessSpaceUpToPercent: { type: integer, required: false }
      useEmulation: { type: boolean, required: false }

  DeviceAttribute:
    properties:
      mDevUUID: { type: string, required: false }
      pciAddress: { type: string, required: false }

  DeviceResourceClaimStatus:
    properties:
      attributes: { type: DeviceAttribute, required: false }
      name: { type: string, required: false }
      resourceClaimName: { type: string, required: false }

  DeviceStatus:
    properties:
      gpuStatuses: { type: list, entry_schema: DeviceStatusInfo, required: false }
      hostDeviceStatuses: { type: list, entry_schema: DeviceStatusInfo, required: false }

  DeviceStatusInfo:
    properties:
      deviceResourceClaimStatus: { type: DeviceResourceClaimStatus, required: false }
      name: { type: string }

  Devices:
    properties:
      autoattachGraphicsDevice: { type: boolean, required: false }
      autoattachInputDevice: { type: boolean, required: false }
      autoattachMemBalloon: { type: boolean, required: false }
      autoattachPodInterface: { type: boolean, required: false }
      autoattachSerialConsole: { type: boolean, required: false }
      autoattachVSOCK: { type: boolean, required: false }
      blockMultiQueue: { type: boolean, required: false }
      clientPassthrough: { type: k8s:JSON, required: false }
      disableHotplug: { type: boolean, required: false }
      disks: { type: list, entry_schema: Disk, required: false }
      downwardMetrics: { type: k8s:JSON, required: false }
      filesystems: { type: list, entry_schema: Filesystem, required: false }
      gpus: { type: list, entry_schema: GPU, required: false }
      hostDevices: { type: list, entry_schema: HostDevice, required: false }
      inputs: { type: list, entry_schema: Input, required: false }
      interfaces: { type: list, entry_schema: Interface, required: false }
      logSerialConsole: { type: boolean, required: false }
      networkInterfaceMultiqueue: { type: boolean, required: false }
      panicDevices: { type: list, entry_schema: PanicDevice, required: false }
      rng: { type: k8s:JSON, required: false }
      sound: { type: SoundDevice, required: false }
      tpm: { type: TPMDevice, required: false }
      useVirtioTransitional: { type: boolean, required: false }
      video: { type: VideoDevice, required: false }
      watchdog: { type: Watchdog, required: false }

  Diag288Watchdog:
    properties:
      action: { type: string, required: false }

  Disk:
    properties:
      blockSize: { type: BlockSize, required: false }
      bootOrder: { type: integer, required: false }
      cache: { type: string, required: false }
      cdrom: { type: CDRomTarget, required: false }
      dedicatedIOThread: { type: boolean, required: false }
      disk: { type: DiskTarget, required: false }
      errorPolicy: { type: string, required: false }
      io: { type: string, required: false }
      lun: { type: LunTarget, required: false }
      name: { type: string }
      serial: { type: string, required: false }
      shareable: { type: boolean, required: false }
      tag: { type: string, required: false }

  DiskIOThreads:
    properties:
      supplementalPoolThreadCount: { type: integer, required: false }

  DiskTarget:
    properties:
      bus: { type: string, required: false }
      pciAddress: { type: string, required: false }
      readonly: { type: boolean, required: false }

  DiskVerification:
    properties:
      memoryLimit: { type: k8s:Quantity }

  DomainMemoryDumpInfo:
    properties:
      claimName: { type: string, required: false }
      endTimestamp: { type: string, required: false }
      startTimestamp: { type: string, required: false }
      targetFileName: { type: string, required: false }

  DomainSpec:
    properties:
      chassis: { type: Chassis, required: false }
      clock: { type: Clock, required: false }
      cpu: { type: CPU, required: false }
      devices: { type: Devices }
      features: { type: Features, required: false }
      firmware: { type: Firmware, required: false }
      ioThreads: { type: DiskIOThreads, required: false }
      ioThreadsPolicy: { type: string, required: false }
      launchSecurity: { type: LaunchSecurity, required: false }
      machine: { type: Machine, required: false }
      memory: { type: Memory, required: false }
      resources: { type: ResourceRequirements, required: false }

  DownwardAPIVolumeSource:
    properties:
      fields: { type: list, entry_schema: k8s:DownwardAPIVolumeFile, required: false }
      volumeLabel: { type: string, required: false }

  EFI:
    properties:
      persistent: { type: boolean, required: false }
      secureBoot: { type: boolean, required: false }

  EmptyDiskSource:
    properties:
      capacity: { type: k8s:Quantity }

  EphemeralVolumeSource:
    properties:
      persistentVolumeClaim: { type: k8s:PersistentVolumeClaimVolumeSource, required: false }

  Error:
    properties:
      message: { type: string, required: false }
      time: { type: string, required: false }

  FeatureAPIC:
    properties:
      enabled: { type: boolean, required: false }
      endOfInterrupt: { type: boolean, required: false }

  FeatureHyperv:
    properties:
      evmcs: { type: FeatureState, required: false }
      frequencies: { type: FeatureState, required: false }
      ipi: { type: FeatureState, required: false }
      reenlightenment: { type: FeatureState, required: false }
      relaxed: { type: FeatureState, required: false }
      reset: { type: FeatureState, required: false }
      runtime: { type: FeatureState, required: false }
      spinlocks: { type: FeatureSpinlocks, required: false }
      synic: { type: FeatureState, required: false }
      synictimer: { type: SyNICTimer, required: false }
      tlbflush: { type: FeatureState, required: false }
      vapic: { type: FeatureState, required: false }
      vendorid: { type: FeatureVendorID, required: false }
      vpindex: { type: FeatureState, required: false }

  FeatureKVM:
    properties:
      hidden: { type: boolean, required: false }

  FeatureSpinlocks:
    properties:
      enabled: { type: boolean, required: false }
      spinlocks: { type: integer, required: false }

  FeatureState:
    properties:
      enabled: { type: boolean, required: false }

  FeatureVendorID:
    properties:
      enabled: { type: boolean, required: false }
      vendorid: { type: string, required: false }

  Features:
    properties:
      acpi: { type: FeatureState, required: false }
      apic: { type: FeatureAPIC, required: false }
      hyperv: { type: FeatureHyperv, required: false }
      hypervPassthrough: { type: HyperVPassthrough, required: false }
      kvm: { type: FeatureKVM, required: false }
      pvspinlock: { type: FeatureState, required: false }
      smm: { type: FeatureState, required: false }

  Filesystem:
    properties:
      name: { type: string }
      virtiofs: { type: k8s:JSON }

  Firmware:
    properties:
      acpi: { type: ACPI, required: false }
      bootloader: { type: Bootloader, required: false }
      kernelBoot: { type: KernelBoot, required: false }
      serial: { type: string, required: false }
      uuid: { type: string, required: false }

  Flags:
    properties:
      api: { type: map, entry_schema: string, required: false }
      controller: { type: map, entry_schema: string, required: false }
      handler: { type: map, entry_schema: string, required: false }

  GPU:
    properties:
      claimName: { type: string, required: false }
      deviceName: { type: string, required: false }
      name: { type: string }
      requestName: { type: string, required: false }
      tag: { type: string, required: false }
      virtualGPUOptions: { type: VGPUOptions, required: false }

  GenerationStatus:
    properties:
      group: { type: string }
      hash: { type: string, required: false }
      lastGeneration: { type: integer }
      name: { type: string }
      namespace: { type: string, required: false }
      resource: { type: string }

  HPETTimer:
    properties:
      present: { type: boolean, required: false }
      tickPolicy: { type: string, required: false }

  HostDevice:
    properties:
      claimName: { type: string, required: false }
      deviceName: { type: string, required: false }
      name: { type: string }
      requestName: { type: string, required: false }
      tag: { type: string, required: false }

  HostDisk:
    properties:
      capacity: { type: k8s:Quantity, required: false }
      path: { type: string }
      shared: { type: boolean, required: false }
      type: { type: string }

  HotplugVolumeSource:
    properties:
      dataVolume: { type: DataVolumeSource2, required: false }
      persistentVolumeClaim: { type: PersistentVolumeClaimVolumeSource, required: false }

  HotplugVolumeStatus:
    properties:
      attachPodName: { type: string, required: false }
      attachPodUID: { type: string, required: false }

  Hugepages:
    properties:
      pageSize: { type: string, required: false }

  HyperVPassthrough:
    properties:
      enabled: { type: boolean, required: false }

  HypervTimer:
    properties:
      present: { type: boolean, required: false }

  I6300ESBWatchdog:
    properties:
      action: { type: string, required: false }

  InitrdInfo:
    properties:
      checksum: { type: integer, required: false }

  Input:
    properties:
      bus: { type: string, required: false }
      name: { type: string }
      type: { type: string }

  InstancetypeConfiguration:
    properties:
      referencePolicy: { type: string, required: false }

  InstancetypeMatcher:
    properties:
      inferFromVolume: { type: string, required: false }
      inferFromVolumeFailurePolicy: { type: string, required: false }
      kind: { type: string, required: false }
      name: { type: string, required: false }
      revisionName: { type: string, required: false }

  InstancetypeStatusRef:
    properties:
      controllerRevisionRef: { type: ControllerRevisionRef, required: false }
      inferFromVolume: { type: string, required: false }
      inferFromVolumeFailurePolicy: { type: string, required: false }
      kind: { type: string, required: false }
      name: { type: string, required: false }

  Interface:
    properties:
      acpiIndex: { type: integer, required: false }
      binding: { type: PluginBinding, required: false }
      bootOrder: { type: integer, required: false }
      bridge: { type: k8s:JSON, required: false }
      dhcpOptions: { type: DHCPOptions, required: false }
      macAddress: { type: string, required: false }
      macvtap: { type: k8s:JSON, required: false }
      masquerade: { type: k8s:JSON, required: false }
      model: { type: string, required: false }
      name: { type: string }
      passt: { type: k8s:JSON, required: false }
      pciAddress: { type: string, required: false }
      ports: { type: list, entry_schema: Port, required: false }
      slirp: { type: k8s:JSON, required: false }
      sriov: { type: k8s:JSON, required: false }
      state: { type: string, required: false }
      tag: { type: string, required: false }

  InterfaceBindingMigration:
    properties:
      method: { type: string, required: false }

  InterfaceBindingPlugin:
    properties:
      computeResourceOverhead: { type: ResourceRequirementsWithoutClaims, required: false }
      domainAttachmentType: { type: string, required: false }
      downwardAPI: { type: string, required: false }
      migration: { type: InterfaceBindingMigration, required: false }
      networkAttachmentDefinition: { type: string, required: false }
      sidecarImage: { type: string, required: false }

  KSMConfiguration:
    properties:
      nodeLabelSelector: { type: k8s:LabelSelector, required: false }

  KVMTimer:
    properties:
      present: { type: boolean, required: false }

  KernelBoot:
    properties:
      container: { type: KernelBootContainer, required: false }
      kernelArgs: { type: string, required: false }

  KernelBootContainer:
    properties:
      image: { type: string }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      imagePullSecret: { type: string, required: false }
      initrdPath: { type: string, required: false }
      kernelPath: { type: string, required: false }

  KernelBootStatus:
    properties:
      initrdInfo: { type: InitrdInfo, required: false }
      kernelInfo: { type: KernelInfo, required: false }

  KernelInfo:
    properties:
      checksum: { type: integer, required: false }

  KubeVirtCertificateRotateStrategy:
    properties:
      selfSigned: { type: KubeVirtSelfSignConfiguration, required: false }

  KubeVirtCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  KubeVirtConfiguration:
    properties:
      additionalGuestMemoryOverheadRatio: { type: string, required: false }
      apiConfiguration: { type: ReloadableComponentConfiguration, required: false }
      architectureConfiguration: { type: ArchConfiguration, required: false }
      autoCPULimitNamespaceLabelSelector: { type: k8s:LabelSelector, required: false }
      commonInstancetypesDeployment: { type: CommonInstancetypesDeployment, required: false }
      controllerConfiguration: { type: ReloadableComponentConfiguration, required: false }
      cpuModel: { type: string, required: false }
      cpuRequest: { type: k8s:Quantity, required: false }
      defaultRuntimeClass: { type: string, required: false }
      developerConfiguration: { type: DeveloperConfiguration, required: false }
      emulatedMachines: { type: list, entry_schema: string, required: false }
      evictionStrategy: { type: string, required: false }
      handlerConfiguration: { type: ReloadableComponentConfiguration, required: false }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      instancetype: { type: InstancetypeConfiguration, required: false }
      ksmConfiguration: { type: KSMConfiguration, required: false }
      liveUpdateConfiguration: { type: LiveUpdateConfiguration, required: false }
      machineType: { type: string, required: false }
      mediatedDevicesConfiguration: { type: MediatedDevicesConfiguration, required: false }
      memBalloonStatsPeriod: { type: integer, required: false }
      migrations: { type: MigrationConfiguration, required: false }
      minCPUModel: { type: string, required: false }
      network: { type: NetworkConfiguration, required: false }
      obsoleteCPUModels: { type: map, entry_schema: boolean, required: false }
      ovmfPath: { type: string, required: false }
      permittedHostDevices: { type: PermittedHostDevices, required: false }
      seccompConfiguration: { type: SeccompConfiguration, required: false }
      selinuxLauncherType: { type: string, required: false }
      smbios: { type: SMBiosConfiguration, required: false }
      supportContainerResources: { type: list, entry_schema: SupportContainerResources, required: false }
      supportedGuestAgentVersions: { type: list, entry_schema: string, required: false }
      tlsConfiguration: { type: TLSConfiguration, required: false }
      virtualMachineInstancesPerNode: { type: integer, required: false }
      virtualMachineOptions: { type: VirtualMachineOptions, required: false }
      vmRolloutStrategy: { type: string, required: false }
      vmStateStorageClass: { type: string, required: false }
      webhookConfiguration: { type: ReloadableComponentConfiguration, required: false }

  KubeVirtSelfSignConfiguration:
    properties:
      ca: { type: CertConfig, required: false }
      caOverlapInterval: { type: string, required: false }
      caRotateInterval: { type: string, required: false }
      certRotateInterval: { type: string, required: false }
      server: { type: CertConfig, required: false }

  KubeVirtSpec:
    properties:
      certificateRotateStrategy: { type: KubeVirtCertificateRotateStrategy, required: false }
      configuration: { type: KubeVirtConfiguration, required: false }
      customizeComponents: { type: CustomizeComponents, required: false }
      imagePullPolicy: { type: string, constraints: [ { valid_values: [ Always, IfNotPresent, Never ] } ], required: false }
      imagePullSecrets: { type: list, entry_schema: k8s:LocalObjectReference, required: false }
      imageRegistry: { type: string, required: false }
      imageTag: { type: string, required: false }
      infra: { type: ComponentConfig, required: false }
      monitorAccount: { type: string, required: false }
      monitorNamespace: { type: string, required: false }
      productComponent: { type: string, required: false }
      productName: { type: string, required: false }
      productVersion: { type: string, required: false }
      serviceMonitorNamespace: { type: string, required: false }
      synchronizationPort: { type: string, required: false }
      uninstallStrategy: { type: string, required: false }
      workloadUpdateStrategy: { type: KubeVirtWorkloadUpdateStrategy, required: false }
      workloads: { type: ComponentConfig, required: false }

  KubeVirtStatus:
    properties:
      conditions: { type: list, entry_schema: KubeVirtCondition, required: false }
      defaultArchitecture: { type: string, required: false }
      generations: { type: list, entry_schema: GenerationStatus, required: false }
      observedDeploymentConfig: { type: string, required: false }
      observedDeploymentID: { type: string, required: false }
      observedGeneration: { type: integer, required: false }
      observedKubeVirtRegistry: { type: string, required: false }
      observedKubeVirtVersion: { type: string, required: false }
      operatorVersion: { type: string, required: false }
      outdatedVirtualMachineInstanceWorkloads: { type: integer, required: false }
      phase: { type: string, required: false }
      synchronizationAddresses: { type: list, entry_schema: string, required: false }
      targetDeploymentConfig: { type: string, required: false }
      targetDeploymentID: { type: string, required: false }
      targetKubeVirtRegistry: { type: string, required: false }
      targetKubeVirtVersion: { type: string, required: false }

  KubeVirtWorkloadUpdateStrategy:
    properties:
      batchEvictionInterval: { type: string, required: false }
      batchEvictionSize: { type: integer, required: false }
      workloadUpdateMethods: { type: list, entry_schema: string, required: false }

  LaunchSecurity:
    properties:
      sev: { type: SEV, required: false }

  LiveUpdateConfiguration:
    properties:
      maxCpuSockets: { type: integer, required: false }
      maxGuest: { type: k8s:Quantity, required: false }
      maxHotplugRatio: { type: integer, required: false }

  LogVerbosity:
    properties:
      nodeVerbosity: { type: map, entry_schema: integer, required: false }
      virtAPI: { type: integer, required: false }
      virtController: { type: integer, required: false }
      virtHandler: { type: integer, required: false }
      virtLauncher: { type: integer, required: false }
      virtOperator: { type: integer, required: false }
      virtSynchronizationController: { type: integer, required: false }

  LunTarget:
    properties:
      bus: { type: string, required: false }
      readonly: { type: boolean, required: false }
      reservation: { type: boolean, required: false }

  Machine:
    properties:
      type: { type: string, required: false }

  MediatedDevicesConfiguration:
    properties:
      mediatedDeviceTypes: { type: list, entry_schema: string, required: false }
      mediatedDevicesTypes: { type: list, entry_schema: string, required: false }
      nodeMediatedDeviceTypes: { type: list, entry_schema: NodeMediatedDeviceTypesConfig, required: false }

  MediatedHostDevice:
    properties:
      externalResourceProvider: { type: boolean, required: false }
      mdevNameSelector: { type: string }
      resourceName: { type: string }

  Memory:
    properties:
      guest: { type: k8s:Quantity, required: false }
      hugepages: { type: Hugepages, required: false }
      maxGuest: { type: k8s:Quantity, required: false }

  MemoryDumpVolumeSource:
    properties:
      claimName: { type: string }
      hotpluggable: { type: boolean, required: false }
      readOnly: { type: boolean, required: false }

  MemoryStatus:
    properties:
      guestAtBoot: { type: k8s:Quantity, required: false }
      guestCurrent: { type: k8s:Quantity, required: false }
      guestRequested: { type: k8s:Quantity, required: false }

  MigrationConfiguration:
    properties:
      allowAutoConverge: { type: boolean, required: false }
      allowPostCopy: { type: boolean, required: false }
      allowWorkloadDisruption: { type: boolean, required: false }
      bandwidthPerMigration: { type: k8s:Quantity, required: false }
      completionTimeoutPerGiB: { type: integer, required: false }
      disableTLS: { type: boolean, required: false }
      matchSELinuxLevelOnMigration: { type: boolean, required: false }
      network: { type: string, required: false }
      nodeDrainTaintKey: { type: string, required: false }
      parallelMigrationsPerCluster: { type: integer, required: false }
      parallelOutboundMigrationsPerNode: { type: integer, required: false }
      progressTimeout: { type: integer, required: false }
      unsafeMigrationOverride: { type: boolean, required: false }

  MultusNetwork:
    properties:
      default: { type: boolean, required: false }
      networkName: { type: string }

  NUMA:
    properties:
      guestMappingPassthrough: { type: k8s:JSON, required: false }

  Network:
    properties:
      multus: { type: MultusNetwork, required: false }
      name: { type: string }
      pod: { type: PodNetwork, required: false }

  NetworkConfiguration:
    properties:
      binding: { type: map, entry_schema: InterfaceBindingPlugin, required: false }
      defaultNetworkInterface: { type: string, required: false }
      permitBridgeInterfaceOnPodNetwork: { type: boolean, required: false }
      permitSlirpInterface: { type: boolean, required: false }

  NodeMediatedDeviceTypesConfig:
    properties:
      mediatedDeviceTypes: { type: list, entry_schema: string, required: false }
      mediatedDevicesTypes: { type: list, entry_schema: string, required: false }
      nodeSelector: { type: map, entry_schema: string }

  NodePlacement:
    properties:
      affinity: { type: k8s:Affinity, required: false }
      nodeSelector: { type: map, entry_schema: string, required: false }
      tolerations: { type: list, entry_schema: k8s:Toleration, required: false }

  PITTimer:
    properties:
      present: { type: boolean, required: false }
      tickPolicy: { type: string, required: false }

  PanicDevice:
    properties:
      model: { type: string, required: false }

  PciHostDevice:
    properties:
      externalResourceProvider: { type: boolean, required: false }
      pciVendorSelector: { type: string }
      resourceName: { type: string }

  PermittedHostDevices:
    properties:
      mediatedDevices: { type: list, entry_schema: MediatedHostDevice, required: false }
      pciHostDevices: { type: list, entry_schema: PciHostDevice, required: false }
      usb: { type: list, entry_schema: USBHostDevice, required: false }

  PersistentVolumeClaim:
    properties:
      metadata: { type: k8s:ObjectMeta, required: false }
      spec: { type: k8s:PersistentVolumeClaimSpec, required: false }

  PersistentVolumeClaimInfo:
    properties:
      accessModes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ ReadOnlyMany, ReadWriteMany, ReadWriteOnce, ReadWriteOncePod ] } ] }, required: false }
      capacity: { type: map, entry_schema: k8s:Quantity, required: false }
      claimName: { type: string, required: false }
      filesystemOverhead: { type: string, required: false }
      preallocated: { type: boolean, required: false }
      requests: { type: map, entry_schema: k8s:Quantity, required: false }
      volumeMode: { type: string, constraints: [ { valid_values: [ Block, Filesystem, FromStorageProfile ] } ], required: false }

  PersistentVolumeClaimVolumeSource:
    properties:
      claimName: { type: string }
      hotpluggable: { type: boolean, required: false }
      readOnly: { type: boolean, required: false }

  PluginBinding:
    properties:
      name: { type: string }

  PodNetwork:
    properties:
      vmIPv6NetworkCIDR: { type: string, required: false }
      vmNetworkCIDR: { type: string, required: false }

  Port:
    properties:
      name: { type: string, required: false }
      port: { type: integer }
      protocol: { type: string, required: false }

  PreferenceMatcher:
    properties:
      inferFromVolume: { type: string, required: false }
      inferFromVolumeFailurePolicy: { type: string, required: false }
      kind: { type: string, required: false }
      name: { type: string, required: false }
      revisionName: { type: string, required: false }

  Probe:
    properties:
      exec: { type: k8s:ExecAction, required: false }
      failureThreshold: { type: integer, required: false }
      guestAgentPing: { type: k8s:JSON, required: false }
      httpGet: { type: k8s:HTTPGetAction, required: false }
      initialDelaySeconds: { type: integer, required: false }
      periodSeconds: { type: integer, required: false }
      successThreshold: { type: integer, required: false }
      tcpSocket: { type: k8s:TCPSocketAction, required: false }
      timeoutSeconds: { type: integer, required: false }

  QemuGuestAgentSSHPublicKeyAccessCredentialPropagation:
    properties:
      users: { type: list, entry_schema: string }

  RESTClientConfiguration:
    properties:
      rateLimiter: { type: RateLimiter, required: false }

  RTCTimer:
    properties:
      present: { type: boolean, required: false }
      tickPolicy: { type: string, required: false }
      track: { type: string, required: false }

  RateLimiter:
    properties:
      tokenBucketRateLimiter: { type: TokenBucketRateLimiter, required: false }

  Realtime:
    properties:
      mask: { type: string, required: false }

  ReloadableComponentConfiguration:
    properties:
      restClient: { type: RESTClientConfiguration, required: false }

  RemoveVolumeOptions:
    properties:
      dryRun: { type: list, entry_schema: string, required: false }
      name: { type: string }

  ResourceRequirements:
    properties:
      limits: { type: k8s:Any, required: false }
      overcommitGuestOverhead: { type: boolean, required: false }
      requests: { type: k8s:Any, required: false }

  ResourceRequirementsWithoutClaims:
    properties:
      limits: { type: map, entry_schema: k8s:Quantity, required: false }
      requests: { type: map, entry_schema: k8s:Quantity, required: false }

  SEV:
    properties:
      attestation: { type: k8s:JSON, required: false }
      dhCert: { type: string, required: false }
      policy: { type: SEVPolicy, required: false }
      session: { type: string, required: false }

  SEVPolicy:
    properties:
      encryptedState: { type: boolean, required: false }

  SMBiosConfiguration:
    properties:
      family: { type: string, required: false }
      manufacturer: { type: string, required: false }
      product: { type: string, required: false }
      sku: { type: string, required: false }
      version: { type: string, required: false }

  SSHPublicKeyAccessCredential:
    properties:
      propagationMethod: { type: SSHPublicKeyAccessCredentialPropagationMethod }
      source: { type: SSHPublicKeyAccessCredentialSource }

  SSHPublicKeyAccessCredentialPropagationMethod:
    properties:
      configDrive: { type: k8s:JSON, required: false }
      noCloud: { type: k8s:JSON, required: false }
      qemuGuestAgent: { type: QemuGuestAgentSSHPublicKeyAccessCredentialPropagation, required: false }

  SSHPublicKeyAccessCredentialSource:
    properties:
      secret: { type: AccessCredentialSecretSource, required: false }

  SeccompConfiguration:
    properties:
      virtualMachineInstanceProfile: { type: VirtualMachineInstanceProfile, required: false }

  SecretVolumeSource:
    properties:
      optional: { type: boolean, required: false }
      secretName: { type: string, required: false }
      volumeLabel: { type: string, required: false }

  ServiceAccountVolumeSource:
    properties:
      serviceAccountName: { type: string, required: false }

  SnapshotVolumesLists:
    properties:
      excludedVolumes: { type: list, entry_schema: string, required: false }
      includedVolumes: { type: list, entry_schema: string, required: false }

  SoundDevice:
    properties:
      model: { type: string, required: false }
      name: { type: string }

  SourceSpec:
    properties:
      virtualMachine: { type: VirtualMachine, required: false }

  StorageMigratedVolumeInfo:
    properties:
      destinationPVCInfo: { type: PersistentVolumeClaimInfo, required: false }
      sourcePVCInfo: { type: PersistentVolumeClaimInfo, required: false }
      volumeName: { type: string }

  StorageSpec:
    properties:
      accessModes: { type: list, entry_schema: { type: string, constraints: [ { valid_values: [ ReadOnlyMany, ReadWriteMany, ReadWriteOnce, ReadWriteOncePod ] } ] }, required: false }
      dataSource: { type: k8s:TypedLocalObjectReference, required: false }
      dataSourceRef: { type: k8s:TypedObjectReference, required: false }
      resources: { type: k8s:VolumeResourceRequirements, required: false }
      selector: { type: k8s:LabelSelector, required: false }
      storageClassName: { type: string, required: false }
      volumeMode: { type: string, constraints: [ { valid_values: [ Block, Filesystem, FromStorageProfile ] } ], required: false }
      volumeName: { type: string, required: false }

  SupportContainerResources:
    properties:
      resources: { type: ResourceRequirementsWithoutClaims }
      type: { type: string }

  SyNICTimer:
    properties:
      direct: { type: FeatureState, required: false }
      enabled: { type: boolean, required: false }

  SysprepSource:
    properties:
      configMap: { type: k8s:LocalObjectReference, required: false }
      secret: { type: k8s:LocalObjectReference, required: false }

  TLSConfiguration:
    properties:
      ciphers: { type: list, entry_schema: string, required: false }
      minTLSVersion: { type: string, required: false }

  TPMDevice:
    properties:
      enabled: { type: boolean, required: false }
      persistent: { type: boolean, required: false }

  Timer:
    properties:
      hpet: { type: HPETTimer, required: false }
      hyperv: { type: HypervTimer, required: false }
      kvm: { type: KVMTimer, required: false }
      pit: { type: PITTimer, required: false }
      rtc: { type: RTCTimer, required: false }

  TokenBucketRateLimiter:
    properties:
      burst: { type: integer }
      qps: { type: float }

  TopologyHints:
    properties:
      tscFrequency: { type: integer, required: false }

  USBHostDevice:
    properties:
      externalResourceProvider: { type: boolean, required: false }
      resourceName: { type: string }
      selectors: { type: list, entry_schema: USBSelector, required: false }

  USBSelector:
    properties:
      product: { type: string }
      vendor: { type: string }

  UserPasswordAccessCredential:
    properties:
      propagationMethod: { type: UserPasswordAccessCredentialPropagationMethod }
      source: { type: UserPasswordAccessCredentialSource }

  UserPasswordAccessCredentialPropagationMethod:
    properties:
      qemuGuestAgent: { type: k8s:JSON, required: false }

  UserPasswordAccessCredentialSource:
    properties:
      secret: { type: AccessCredentialSecretSource, required: false }

  VGPUDisplayOptions:
    properties:
      enabled: { type: boolean, required: false }
      ramFB: { type: FeatureState, required: false }

  VGPUOptions:
    properties:
      display: { type: VGPUDisplayOptions, required: false }

  VideoDevice:
    properties:
      type: { type: string, required: false }

  VirtualMachine:
    properties:
      metadata: { type: k8s:ObjectMeta, required: false }
      spec: { type: VirtualMachineSpec, required: false }
      status: { type: VirtualMachineStatus, required: false }

  VirtualMachineCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  VirtualMachineInstanceCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  VirtualMachineInstanceGuestOSInfo:
    properties:
      id: { type: string, required: false }
      kernelRelease: { type: string, required: false }
      kernelVersion: { type: string, required: false }
      machine: { type: string, required: false }
      name: { type: string, required: false }
      prettyName: { type: string, required: false }
      version: { type: string, required: false }
      versionId: { type: string, required: false }

  VirtualMachineInstanceMigrationCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  VirtualMachineInstanceMigrationPhaseTransitionTimestamp:
    properties:
      phase: { type: string, required: false }
      phaseTransitionTimestamp: { type: string, required: false }

  VirtualMachineInstanceMigrationSource:
    properties:
      connectURL: { type: string }
      migrationID: { type: string }

  VirtualMachineInstanceMigrationSourceState:
    properties:
      domainName: { type: string, required: false }
      domainNamespace: { type: string, required: false }
      migrationUID: { type: string, required: false }
      node: { type: string, required: false }
      nodeSelectors: { type: map, entry_schema: string, required: false }
      persistentStatePVCName: { type: string, required: false }
      pod: { type: string, required: false }
      selinuxContext: { type: string, required: false }
      syncAddress: { type: string, required: false }
      virtualMachineInstanceUID: { type: string, required: false }

  VirtualMachineInstanceMigrationSpec:
    properties:
      addedNodeSelector: { type: map, entry_schema: string, required: false }
      receive: { type: VirtualMachineInstanceMigrationTarget, required: false }
      sendTo: { type: VirtualMachineInstanceMigrationSource, required: false }
      vmiName: { type: string, required: false }

  VirtualMachineInstanceMigrationState:
    properties:
      abortRequested: { type: boolean, required: false }
      abortStatus: { type: string, required: false }
      completed: { type: boolean, required: false }
      endTimestamp: { type: string, required: false }
      failed: { type: boolean, required: false }
      failureReason: { type: string, required: false }
      migrationConfiguration: { type: MigrationConfiguration, required: false }
      migrationNetworkType: { type: string, required: false }
      migrationPolicyName: { type: string, required: false }
      migrationUid: { type: string, required: false }
      mode: { type: string, required: false }
      sourceNode: { type: string, required: false }
      sourcePersistentStatePVCName: { type: string, required: false }
      sourcePod: { type: string, required: false }
      sourceState: { type: VirtualMachineInstanceMigrationSourceState, required: false }
      startTimestamp: { type: string, required: false }
      targetAttachmentPodUID: { type: string, required: false }
      targetCPUSet: { type: list, entry_schema: integer, required: false }
      targetDirectMigrationNodePorts: { type: map, entry_schema: integer, required: false }
      targetNode: { type: string, required: false }
      targetNodeAddress: { type: string, required: false }
      targetNodeDomainDetected: { type: boolean, required: false }
      targetNodeDomainReadyTimestamp: { type: string, required: false }
      targetNodeTopology: { type: string, required: false }
      targetPersistentStatePVCName: { type: string, required: false }
      targetPod: { type: string, required: false }
      targetState: { type: VirtualMachineInstanceMigrationTargetState, required: false }

  VirtualMachineInstanceMigrationStatus:
    properties:
      conditions: { type: list, entry_schema: VirtualMachineInstanceMigrationCondition, required: false }
      migrationState: { type: VirtualMachineInstanceMigrationState, required: false }
      phase: { type: string, required: false }
      phaseTransitionTimestamps: { type: list, entry_schema: VirtualMachineInstanceMigrationPhaseTransitionTimestamp, required: false }
      synchronizationAddresses: { type: list, entry_schema: string, required: false }

  VirtualMachineInstanceMigrationTarget:
    properties:
      migrationID: { type: string }

  VirtualMachineInstanceMigrationTargetState:
    properties:
      attachmentPodUID: { type: string, required: false }
      cpuSet: { type: list, entry_schema: integer, required: false }
      directMigrationNodePorts: { type: map, entry_schema: integer, required: false }
      domainDetected: { type: boolean, required: false }
      domainName: { type: string, required: false }
      domainNamespace: { type: string, required: false }
      domainReadyTimestamp: { type: string, required: false }
      migrationUID: { type: string, required: false }
      node: { type: string, required: false }
      nodeAddress: { type: string, required: false }
      nodeTopology: { type: string, required: false }
      persistentStatePVCName: { type: string, required: false }
      pod: { type: string, required: false }
      selinuxContext: { type: string, required: false }
      syncAddress: { type: string, required: false }
      virtualMachineInstanceUID: { type: string, required: false }

  VirtualMachineInstanceNetworkInterface:
    properties:
      infoSource: { type: string, required: false }
      interfaceName: { type: string, required: false }
      ipAddress: { type: string, required: false }
      ipAddresses: { type: list, entry_schema: string, required: false }
      linkState: { type: string, required: false }
      mac: { type: string, required: false }
      name: { type: string, required: false }
      podInterfaceName: { type: string, required: false }
      queueCount: { type: integer, required: false }

  VirtualMachineInstancePhaseTransitionTimestamp:
    properties:
      phase: { type: string, required: false }
      phaseTransitionTimestamp: { type: string, required: false }

  VirtualMachineInstancePresetSpec:
    properties:
      domain: { type: DomainSpec, required: false }
      selector: { type: k8s:LabelSelector }

  VirtualMachineInstanceProfile:
    properties:
      customProfile: { type: CustomProfile, required: false }

  VirtualMachineInstanceReplicaSetCondition:
    properties:
      lastProbeTime: { type: string, required: false }
      lastTransitionTime: { type: string, required: false }
      message: { type: string, required: false }
      reason: { type: string, required: false }
      status: { type: string }
      type: { type: string }

  VirtualMachineInstanceReplicaSetSpec:
    properties:
      paused: { type: boolean, required: false }
      replicas: { type: integer, required: false }
      selector: { type: k8s:LabelSelector, required: false }
      template: { type: VirtualMachineInstanceTemplateSpec }

  VirtualMachineInstanceReplicaSetStatus:
    properties:
      conditions: { type: list, entry_schema: VirtualMachineInstanceReplicaSetCondition, required: false }
      labelSelector: { type: string, required: false }
      readyReplicas: { type: integer, required: false }
      replicas: { type: integer, required: false }

  VirtualMachineInstanceSpec:
    properties:
      accessCredentials: { type: list, entry_schema: AccessCredential, required: false }
      affinity: { type: k8s:Affinity, required: false }
      architecture: { type: string, required: false }
      dnsConfig: { type: k8s:PodDNSConfig, required: false }
      dnsPolicy: { type: string, constraints: [ { valid_values: [ ClusterFirst, ClusterFirstWithHostNet, Default, None ] } ], required: false }
      domain: { type: DomainSpec }
      evictionStrategy: { type: string, required: false }
      hostname: { type: string, required: false }
      livenessProbe: { type: Probe, required: false }
      networks: { type: list, entry_schema: Network, required: false }
      nodeSelector: { type: map, entry_schema: string, required: false }
      priorityClassName: { type: string, required: false }
      readinessProbe: { type: Probe, required: false }
      resourceClaims: { type: list, entry_schema: k8s:PodResourceClaim, required: false }
      schedulerName: { type: string, required: false }
      startStrategy: { type: string, required: false }
      subdomain: { type: string, required: false }
      terminationGracePeriodSeconds: { type: integer, required: false }
      tolerations: { type: list, entry_schema: k8s:Toleration, required: false }
      topologySpreadConstraints: { type: list, entry_schema: k8s:TopologySpreadConstraint, required: false }
      volumes: { type: list, entry_schema: Volume, required: false }

  VirtualMachineInstanceStatus:
    properties:
      VSOCKCID: { type: integer, required: false }
      activePods: { type: map, entry_schema: string, required: false }
      conditions: { type: list, entry_schema: VirtualMachineInstanceCondition, required: false }
      currentCPUTopology: { type: CPUTopology, required: false }
      deviceStatus: { type: DeviceStatus, required: false }
      evacuationNodeName: { type: string, required: false }
      fsFreezeStatus: { type: string, required: false }
      guestOSInfo: { type: VirtualMachineInstanceGuestOSInfo, required: false }
      interfaces: { type: list, entry_schema: VirtualMachineInstanceNetworkInterface, required: false }
      kernelBootStatus: { type: KernelBootStatus, required: false }
      launcherContainerImageVersion: { type: string, required: false }
      machine: { type: Machine, required: false }
      memory: { type: MemoryStatus, required: false }
      migratedVolumes: { type: list, entry_schema: StorageMigratedVolumeInfo, required: false }
      migrationMethod: { type: string, required: false }
      migrationState: { type: VirtualMachineInstanceMigrationState, required: false }
      migrationTransport: { type: string, required: false }
      nodeName: { type: string, required: false }
      phase: { type: string, required: false }
      phaseTransitionTimestamps: { type: list, entry_schema: VirtualMachineInstancePhaseTransitionTimestamp, required: false }
      qosClass: { type: string, constraints: [ { valid_values: [ BestEffort, Burstable, Guaranteed ] } ], required: false }
      reason: { type: string, required: false }
      runtimeUser: { type: integer, required: false }
      selinuxContext: { type: string, required: false }
      topologyHints: { type: TopologyHints, required: false }
      virtualMachineRevisionName: { type: string, required: false }
      volumeStatus: { type: list, entry_schema: VolumeStatus, required: false }

  VirtualMachineInstanceTemplateSpec:
    properties:
      metadata: { type: k8s:ObjectMeta, required: false }
      spec: { type: VirtualMachineInstanceSpec, required: false }

  VirtualMachineMemoryDumpRequest:
    properties:
      claimName: { type: string }
      endTimestamp: { type: string, required: false }
      fileName: { type: string, required: false }
      message: { type: string, required: false }
      phase: { type: string }
      remove: { type: boolean, required: false }
      startTimestamp: { type: string, required: false }

  VirtualMachineOptions:
    properties:
      disableFreePageReporting: { type: k8s:JSON, required: false }
      disableSerialConsoleLog: { type: k8s:JSON, required: false }

  VirtualMachineRestoreSpec:
    properties:
      patches: { type: list, entry_schema: string, required: false }
      target: { type: k8s:TypedLocalObjectReference }
      targetReadinessPolicy: { type: string, required: false }
      virtualMachineSnapshotName: { type: string }
      volumeRestoreOverrides: { type: list, entry_schema: VolumeRestoreOverride, required: false }
      volumeRestorePolicy: { type: string, required: false }

  VirtualMachineRestoreStatus:
    properties:
      complete: { type: boolean, required: false }
      conditions: { type: list, entry_schema: Condition, required: false }
      deletedDataVolumes: { type: list, entry_schema: string, required: false }
      restoreTime: { type: string, required: false }
      restores: { type: list, entry_schema: VolumeRestore, required: false }

  VirtualMachineSnapshotContentSpec:
    properties:
      source: { type: SourceSpec }
      virtualMachineSnapshotName: { type: string, required: false }
      volumeBackups: { type: list, entry_schema: VolumeBackup, required: false }

  VirtualMachineSnapshotContentStatus:
    properties:
      creationTime: { type: string, required: false }
      error: { type: Error, required: false }
      readyToUse: { type: boolean, required: false }
      volumeSnapshotStatus: { type: list, entry_schema: VolumeSnapshotStatus2, required: false }

  VirtualMachineSnapshotSpec:
    properties:
      deletionPolicy: { type: string, required: false }
      failureDeadline: { type: string, required: false }
      source: { type: k8s:TypedLocalObjectReference }

  VirtualMachineSnapshotStatus:
    properties:
      conditions: { type: list, entry_schema: Condition, required: false }
      creationTime: { type: string, required: false }
      error: { type: Error, required: false }
      indications: { type: list, entry_schema: string, required: false }
      phase: { type: string, required: false }
      readyToUse: { type: boolean, required: false }
      snapshotVolumes: { type: SnapshotVolumesLists, required: false }
      sourceUID: { type: string, required: false }
      virtualMachineSnapshotContentName: { type: string, required: false }

  VirtualMachineSpec:
    properties:
      dataVolumeTemplates: { type: list, entry_schema: DataVolumeTemplateSpec, required: false }
      instancetype: { type: InstancetypeMatcher, required: false }
      preference: { type: PreferenceMatcher, required: false }
      runStrategy: { type: string, required: false }
      running: { type: boolean, required: false }
      template: { type: VirtualMachineInstanceTemplateSpec }
      updateVolumesStrategy: { type: string, required: false }

  VirtualMachineStartFailure:
    properties:
      consecutiveFailCount: { type: integer, required: false }
      lastFailedVMIUID: { type: string, required: false }
      retryAfterTimestamp: { type: string, required: false }

  VirtualMachineStateChangeRequest:
    properties:
      action: { type: string }
      data: { type: map, entry_schema: string, required: false }
      uid: { type: string, required: false }

  VirtualMachineStatus:
    properties:
      conditions: { type: list, entry_schema: VirtualMachineCondition, required: false }
      created: { type: boolean, required: false }
      desiredGeneration: { type: integer, required: false }
      instancetypeRef: { type: InstancetypeStatusRef, required: false }
      memoryDumpRequest: { type: VirtualMachineMemoryDumpRequest, required: false }
      observedGeneration: { type: integer, required: false }
      preferenceRef: { type: InstancetypeStatusRef, required: false }
      printableStatus: { type: string, required: false }
      ready: { type: boolean, required: false }
      restoreInProgress: { type: string, required: false }
      runStrategy: { type: string, required: false }
      snapshotInProgress: { type: string, required: false }
      startFailure: { type: VirtualMachineStartFailure, required: false }
      stateChangeRequests: { type: list, entry_schema: VirtualMachineStateChangeRequest, required: false }
      volumeRequests: { type: list, entry_schema: VirtualMachineVolumeRequest, required: false }
      volumeSnapshotStatuses: { type: list, entry_schema: VolumeSnapshotStatus, required: false }
      volumeUpdateState: { type: VolumeUpdateState, required: false }

  VirtualMachineVolumeRequest:
    properties:
      addVolumeOptions: { type: AddVolumeOptions, required: false }
      removeVolumeOptions: { type: RemoveVolumeOptions, required: false }

  Volume:
    properties:
      cloudInitConfigDrive: { type: CloudInitConfigDriveSource, required: false }
      cloudInitNoCloud: { type: CloudInitNoCloudSource, required: false }
      configMap: { type: ConfigMapVolumeSource, required: false }
      containerDisk: { type: ContainerDiskSource, required: false }
      dataVolume: { type: DataVolumeSource2, required: false }
      downwardAPI: { type: DownwardAPIVolumeSource, required: false }
      downwardMetrics: { type: k8s:JSON, required: false }
      emptyDisk: { type: EmptyDiskSource, required: false }
      ephemeral: { type: EphemeralVolumeSource, required: false }
      hostDisk: { type: HostDisk, required: false }
      memoryDump: { type: MemoryDumpVolumeSource, required: false }
      name: { type: string }
      persistentVolumeClaim: { type: PersistentVolumeClaimVolumeSource, required: false }
      secret: { type: SecretVolumeSource, required: false }
      serviceAccount: { type: ServiceAccountVolumeSource, required: false }
      sysprep: { type: SysprepSource, required: false }

  VolumeBackup:
    properties:
      persistentVolumeClaim: { type: PersistentVolumeClaim }
      volumeName: { type: string }
      volumeSnapshotName: { type: string, required: false }

  VolumeMigrationState:
    properties:
      migratedVolumes: { type: list, entry_schema: StorageMigratedVolumeInfo, required: false }

  VolumeRestore:
    properties:
      dataVolumeName: { type: string, required: false }
      persistentVolumeClaim: { type: string }
      volumeName: { type: string }
      volumeSnapshotName: { type: string }

  VolumeRestoreOverride:
    properties:
      annotations: { type: map, entry_schema: string, required: false }
      labels: { type: map, entry_schema: string, required: false }
      restoreName: { type: string, required: false }
      volumeName: { type: string, required: false }

  VolumeSnapshotStatus:
    properties:
      enabled: { type: boolean }
      name: { type: string }
      reason: { type: string, required: false }

  VolumeSnapshotStatus2:
    properties:
      creationTime: { type: string, required: false }
      error: { type: Error, required: false }
      readyToUse: { type: boolean, required: false }
      volumeSnapshotName: { type: string }

  VolumeStatus:
    properties:
      containerDiskVolume: { type: ContainerDiskInfo, required: false }
      hotplugVolume: { type: HotplugVolumeStatus, required: false }
      memoryDumpVolume: { type: DomainMemoryDumpInfo, required: false }
      message: { type: string, required: false }
      name: { type: string }
      persistentVolumeClaimInfo: { type: PersistentVolumeClaimInfo, required: false }
      phase: { type: string, required: false }
      reason: { type: string, required: false }
      size: { type: integer, required: false }
      target: { type: string }

  VolumeUpdateState:
    properties:
      volumeMigrationState: { type: VolumeMigrationState, required: false }

  Watchdog:
    properties:
      diag288: { type: Diag288Watchdog, required: false }
      i6300esb: { type: I6300ESBWatchdog, required: false }
      name: { type: string }
