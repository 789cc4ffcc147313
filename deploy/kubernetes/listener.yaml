# MLLP has no login, so the listener takes only gateways with a client certificate. It holds no state.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: streamsnip-listener
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: streamsnip, app.kubernetes.io/component: listener}
  template:
    metadata:
      labels: {app.kubernetes.io/name: streamsnip, app.kubernetes.io/component: listener}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9465"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false  # They would be STREAMSNIP_* variables, which are settings.
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: listener
          image: streamsnip
          args: [listen, --config, /etc/streamsnip/settings/config.yaml, --host, 0.0.0.0]
          ports:
            - {name: mllp, containerPort: 2575}
            - {name: http, containerPort: 9465}
          env:
            - name: STREAMSNIP_KAFKA__SASL__USERNAME
              valueFrom:
                secretKeyRef: {name: streamsnip-kafka, key: username}
            - name: STREAMSNIP_KAFKA__SASL__PASSWORD
              valueFrom:
                secretKeyRef: {name: streamsnip-kafka, key: password}
            - {name: STREAMSNIP_LISTEN__TLS__CERT_FILE, value: /etc/streamsnip/listener/tls.crt}
            - {name: STREAMSNIP_LISTEN__TLS__KEY_FILE, value: /etc/streamsnip/listener/tls.key}
            - {name: STREAMSNIP_LISTEN__TLS__CLIENT_CA_FILE, value: /etc/streamsnip/listener/ca.crt}
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 20
            periodSeconds: 20
            timeoutSeconds: 10
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/streamsnip/settings, readOnly: true}
            - {name: kafka, mountPath: /etc/streamsnip/kafka, readOnly: true}
            - {name: listener, mountPath: /etc/streamsnip/listener, readOnly: true}
            - {name: cache, mountPath: /var/cache/streamsnip}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: streamsnip}
        - name: kafka
          secret:
            secretName: streamsnip-kafka
            items: [{key: ca.crt, path: ca.crt}]
        - name: listener
          secret: {secretName: streamsnip-listener}
        - {name: cache, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: streamsnip-listener
spec:
  selector: {app.kubernetes.io/name: streamsnip, app.kubernetes.io/component: listener}
  ports:
    - {name: mllp, port: 2575, targetPort: mllp}
