# An example of an executor's pod template: see kubernetes.conf.
apiVersion: v1
kind: Pod
spec:
  containers:
    - name: spark-kubernetes-executor
      securityContext:
        capabilities:
          # RDMA locks the arena and the transfer buffers in memory. Linux drops this capability
          # for a user other than root: then raise the container runtime's memlock limit instead.
          add: [IPC_LOCK]
      resources:
        limits:
          # The name is the one that your RDMA device plugin advertises.
          rdma/hca_shared_devices_a: 1
      volumeMounts:
        - name: shm
          mountPath: /dev/shm
  volumes:
    # UCX keeps its queues here. The arena is elsewhere.
    - name: shm
      emptyDir:
        medium: Memory
        sizeLimit: 64Mi
