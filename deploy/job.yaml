# Runs the check once inside a cluster, under role.yaml. The report is the pod's log, and the Job
# fails unless no fault was found. Build the image from the Dockerfile here, and name it below.
apiVersion: v1
kind: Namespace
metadata:
  name: kubectl-diagnose
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: kubectl-diagnose
  namespace: kubectl-diagnose
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: kubectl-diagnose
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: kubectl-diagnose
subjects:
  - kind: ServiceAccount
    name: kubectl-diagnose
    namespace: kubectl-diagnose
---
apiVersion: batch/v1
kind: Job
metadata:
  name: kubectl-diagnose
  namespace: kubectl-diagnose
spec:
  backoffLimit: 0
  activeDeadlineSeconds: 300
  ttlSecondsAfterFinished: 86400
  template:
    spec:
      serviceAccountName: kubectl-diagnose
      restartPolicy: Never
      containers:
        - name: diagnose
          image: registry.example.com/kubectl-diagnose:0.1.0
          command: [kubectl-diagnose, rancher-agent]
          resources:
            requests: { memory: 64Mi }
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile: { type: RuntimeDefault }
