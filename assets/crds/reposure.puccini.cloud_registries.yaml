---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
    turandot.puccini.cloud/schema-version: "1"
  name: registries.reposure.puccini.cloud
spec:
  group: reposure.puccini.cloud
  names:
    categories:
    - all
    kind: Registry
    listKind: RegistryList
    plural: registries
    shortNames:
    - reg
    singular: registry
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.type
      name: Type
      type: string
    - jsonPath: .spec.direct.host
      name: Host
      type: string
    - jsonPath: .spec.indirect.service
      name: Service
      type: string
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Registry says how to reach an OCI registry.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: RegistrySpec says where a registry is and how to trust it.
            properties:
              authenticationSecret:
                description: AuthenticationSecret names a Secret with the CA certificate
                  to trust. It forces HTTPS.
                type: string
              authenticationSecretDataKey:
                description: AuthenticationSecretDataKey is the certificate's key
                  in that Secret.
                type: string
              authorizationSecret:
                description: AuthorizationSecret names a Secret with credentials.
                type: string
              direct:
                description: Direct reaches the registry by its host name.
                properties:
                  host:
                    description: Host is "host" or "host:port".
                    minLength: 1
                    type: string
                required:
                - host
                type: object
              indirect:
                description: Indirect reaches the registry through a Kubernetes Service.
                properties:
                  namespace:
                    description: Namespace is the Service's. The default is the Registry's.
                    type: string
                  port:
                    format: int32
                    maximum: 65535
                    minimum: 1
                    type: integer
                  service:
                    minLength: 1
                    type: string
                required:
                - port
                - service
                type: object
              type:
                enum:
                - oci
                type: string
            required:
            - type
            type: object
            x-kubernetes-validations:
            - message: set exactly one of direct and indirect
              rule: has(self.direct) != has(self.indirect)
          status:
            description: RegistryStatus is written by Reposure's operator, where one
              runs.
            properties:
              surrogatePod:
                description: SurrogatePod is Reposure's proxy pod. Calaf does not
                  use it.
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
