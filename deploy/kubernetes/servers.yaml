apiVersion: apps/v1
kind: StatefulSet # for a volume each: the backup that precedes a migration must outlive its pod
metadata:
  name: bardo
spec:
  serviceName: bardo-pods
  replicas: 2
  podManagementPolicy: Parallel
  updateStrategy:
    type: OnDelete # a rolling update would stall: no release migrates while an older one runs
  selector:
    matchLabels: { app.kubernetes.io/name: bardo }
  template:
    metadata:
      labels: { app.kubernetes.io/name: bardo }
      annotations: { prometheus.io/scrape: "true", prometheus.io/port: "9464" }
    spec:
      terminationGracePeriodSeconds: 45 # BARDO_DRAIN_SECONDS and 25 more
      automountServiceAccountToken: false
      enableServiceLinks: false # they would be BARDO_* variables
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: bardo }
      containers:
        - name: bardo
          image: bardo
          envFrom:
            - configMapRef: { name: bardo }
            - secretRef: { name: bardo-database }
          ports:
            - { name: ssh, containerPort: 2222 }
            - { name: web, containerPort: 8022 }
            - { name: metrics, containerPort: 9464 }
          startupProbe:
            httpGet: { path: /healthz, port: metrics }
            periodSeconds: 2
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /healthz, port: metrics }
            timeoutSeconds: 5
            failureThreshold: 6
          # Not /readyz: a database outage would take every pod out, and with them the way to halt.
          readinessProbe:
            tcpSocket: { port: ssh }
            periodSeconds: 5
          resources:
            requests: { cpu: "1", memory: 512Mi }
            limits: { memory: 2Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: home, mountPath: /var/lib/bardo }
            - { name: keys, mountPath: /etc/bardo/keys, readOnly: true }
            - { name: tmp, mountPath: /tmp }
      volumes:
        - name: keys
          secret: { secretName: bardo-keys, defaultMode: 288 } # 0440
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata: { name: home }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 10Gi }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: bardo
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: bardo }
