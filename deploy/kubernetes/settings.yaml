apiVersion: v1
kind: ConfigMap
metadata:
  name: bardo
data:
  BARDO_PUBLIC_ADDRESS: bardo.example:22
  BARDO_WEB: 0.0.0.0:8022
  BARDO_WEB_URL: https://bardo.example
  # Add BARDO_WEB_PROXY with the addresses of your ingress controller, or all browsers share its limits.
  BARDO_KEYS: /etc/bardo/keys
  BARDO_DRAIN_SECONDS: "20"
