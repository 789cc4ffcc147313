apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - daemon.yaml
  - dashboard.yaml
  # - listener.yaml  # For HL7 gateways; set feed.format to hl7 in config.yaml too.
# The generated name changes with the content, so a change of settings rolls the pods.
configMapGenerator:
  - name: streamsnip
    files: [config.yaml]
images:
  - name: streamsnip
    newName: registry.example/streamsnip
    newTag: 0.2.0
