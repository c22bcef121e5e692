# docs/reference/production/kubernetes.md explains each value.

image:
  # Required: where you pushed the release's image, such as registry.example/cfgprof.
  repository: ""
  # Empty for the chart's version.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# The keys of cfgprofd.toml, except `listen` and those that name a file. For example:
#   overhead: 0.5
#   retention: {max_size: 2GB}
#   exclude: {namespaces: [vault]}
#   labels: {cluster: eu-west}
#   clickhouse: {url: "https://db.example:8443", user: cfgprof_host}
config: {}

# Secrets that you have made in the release's namespace. One without a name is not used.
secrets:
  clickhousePassword: {name: "", key: password}
  clickhouseCA: {name: "", key: ca.crt}
  # Without it, the daemon answers only the kubelet's probes.
  metricsToken: {name: "", key: token}
  dashboardToken: {name: "", key: token}
  # The password of dashboard.clickhouseUser.
  dashboardPassword: {name: "", key: password}

# With config.clickhouse.url, one dashboard shows the cluster. Otherwise each node has its own.
dashboard:
  enabled: false
  # An account that may read, which the daemons' account need not.
  clickhouseUser: ""
  resources:
    requests: {cpu: 10m, memory: 64Mi}
    limits: {cpu: "1", memory: 1Gi}

# The node's folder for the database. It is not the systemd service's, which belongs to another user.
hostPath: /var/lib/cfgprof-kubernetes

capabilities:
  PERFMON: true
  BPF: true
  SYS_PTRACE: true
  DAC_READ_SEARCH: true
  CHECKPOINT_RESTORE: true
  SYSLOG: true
  # Only for Debian's and Ubuntu's kernels, where kernel.perf_event_paranoid is above 2.
  SYS_ADMIN: false
  # Only where the runtime allows a container less than 8 MB of locked memory.
  IPC_LOCK: false

seccompProfile: {type: RuntimeDefault}
# The runtime's profile would hide every process that does not run under it, such as the node's own.
appArmorProfile: {type: Unconfined}
# The usual type of containers may read neither other containers nor the node's folders.
seLinuxOptions: {type: spc_t}

# The limits are backstops, far above what config.overhead allows. They also cover the commands of `kubectl exec`.
resources:
  requests: {cpu: 20m, memory: 128Mi}
  limits: {cpu: "1", memory: 1Gi}

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
affinity:
  nodeAffinity:
    requiredDuringSchedulingIgnoredDuringExecution:
      nodeSelectorTerms:
        - matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]
priorityClassName: ""
podAnnotations: {}
