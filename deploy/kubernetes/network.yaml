apiVersion: v1
kind: Service
metadata:
  name: bardo-ssh
spec:
  type: LoadBalancer
  externalTrafficPolicy: Local # keeps the client's address, for the audit log and the limits
  selector: { app.kubernetes.io/name: bardo }
  ports:
    - { name: ssh, port: 22, targetPort: ssh }
---
apiVersion: v1
kind: Service
metadata:
  name: bardo-web
spec:
  selector: { app.kubernetes.io/name: bardo }
  ports:
    - { name: web, port: 80, targetPort: web }
---
apiVersion: v1
kind: Service
metadata:
  name: bardo-pods
spec:
  clusterIP: None
  selector: { app.kubernetes.io/name: bardo }
  ports:
    - { name: metrics, port: 9464, targetPort: metrics }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: bardo
spec:
  tls:
    - { hosts: [bardo.example], secretName: bardo-tls }
  rules:
    - host: bardo.example
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: bardo-web, port: { name: web } }
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: bardo
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: bardo }
  policyTypes: [Ingress]
  ingress:
    - ports: [{ port: ssh }, { port: web }]
    - ports: [{ port: metrics }] # it needs no login
      from:
        - namespaceSelector:
            matchLabels: { kubernetes.io/metadata.name: monitoring }
