# It needs a PostgreSQL database, and the secrets that docs/how-to/deploy.md makes.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: bardo
resources: [settings.yaml, servers.yaml, network.yaml]
images:
  - name: bardo
    newName: images.example/bardo # where you pushed yours
    newTag: 0.1.0
