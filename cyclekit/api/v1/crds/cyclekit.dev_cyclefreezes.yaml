---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: cyclefreezes.cyclekit.dev
spec:
  group: cyclekit.dev
  names:
    categories:
    - cyclekit
    kind: CycleFreeze
    listKind: CycleFreezeList
    plural: cyclefreezes
    shortNames:
    - cfz
    singular: cyclefreeze
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.until
      name: Until
      type: string
    - jsonPath: .spec.includeRepairs
      name: Repairs too
      type: boolean
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - jsonPath: .spec.reason
      name: Reason
      type: string
    name: v1
    schema:
      openAPIV3Schema:
        description: |-
          CycleFreeze keeps every rollout from starting a node, manual ones included. Nodes in
          flight are finished. Deleting it ends the freeze.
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
            default: {}
            description: Spec says why, and for how long.
            properties:
              includeRepairs:
                description: IncludeRepairs holds repairs too.
                type: boolean
              reason:
                description: Reason is quoted by each request and NodeGroup that waits.
                maxLength: 1024
                type: string
              until:
                description: |-
                  Until is when the freeze ends by itself, such as 2030-01-02T08:00:00Z. The default
                  is never.
                maxLength: 40
                type: string
                x-kubernetes-validations:
                - message: must be a time with its zone, such as 2030-01-02T08:00:00Z
                    or 2030-01-02T09:00:00+01:00
                  rule: self.matches('^[0-9-]{10}T[0-9:]{8}([.][0-9]{1,9})?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$')
                    && timestamp(self) > timestamp('2000-01-01T00:00:00Z')
            type: object
        type: object
    served: true
    storage: true
    subresources: {}
