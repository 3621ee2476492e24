# Optional, beside role.yaml. It adds the URL that the agent's tunnel dials, Rancher's certificate
# and CA, and each machine's failing probes.
#
# Those Secrets have generated names, so this role reads ALL Secrets, which is as good as being the
# cluster's administrator. The plugin drops every credential as soon as a Secret arrives.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: kubectl-diagnose-secrets
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
