# Solves on a Kubernetes cluster that has the KubeRay operator. Set the image, the targets and the sizes, then:
#
#     kubectl create secret generic sprouts-token --from-literal=auth_token="$(openssl rand -hex 32)"
#     kubectl apply -f kuberay.yaml
#     kubectl logs -f -c head -l ray.io/cluster=sprouts,ray.io/node-type=head
#
# The run takes up to `maxReplicas` workers, which go when it is over. Then delete the RayCluster.
# A head that is replaced starts from the snapshot on the volume.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: sprouts-snapshot
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 100Gi}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: sprouts
  annotations:
    # The commands below replace KubeRay's own, so they repeat its `ulimit`.
    ray.io/overwrite-container-cmd: "true"
spec:
  enableInTreeAutoscaling: true
  autoscalerOptions:
    env:
      - &token-mode {name: RAY_AUTH_MODE, value: token}
      - &token
        name: RAY_AUTH_TOKEN
        valueFrom:
          secretKeyRef: {name: sprouts-token, key: auth_token}
  headGroupSpec:
    # Only the autoscaler reads this.
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        # Time for the last snapshot.
        terminationGracePeriodSeconds: 300
        securityContext: &unprivileged {runAsNonRoot: true, runAsUser: 1000, fsGroup: 1000}
        containers:
          - name: head
            image: &image registry.example/sprouts:latest
            # `tini -g` passes a stop signal to the run as well as to the shell.
            command: [tini, -g, --, bash, -c]
            args:
              - |
                trap : TERM
                ulimit -n 65536
                setsid sprouts node --head --node-ip-address "$POD_IP" --port 6379 --num-cpus 0 >/dev/null &
                until (: <>"/dev/tcp/$POD_IP/6379") 2>/dev/null; do kill -0 $! || exit; sleep 1; done
                sprouts solve 53 --memory 48G --address "$POD_IP:6379" --db /data/db --snapshot /snapshot/db &&
                  exec sleep infinity
            env: &env
              - *token-mode
              - *token
              - name: POD_IP
                valueFrom:
                  fieldRef: {fieldPath: status.podIP}
            ports:
              - {name: gcs-server, containerPort: 6379}
            # KubeRay's own probes ask Ray's dashboard, which the image does not have.
            readinessProbe: &head-is-up
              tcpSocket: {port: 6379}
              initialDelaySeconds: 20
            livenessProbe: *head-is-up
            resources:
              limits: {cpu: "2", memory: 8Gi}
            volumeMounts:
              - {name: store, mountPath: /data}
              - {name: snapshot, mountPath: /snapshot}
        volumes:
          - {name: store, emptyDir: {}}
          - name: snapshot
            persistentVolumeClaim: {claimName: sprouts-snapshot}
  workerGroupSpecs:
    - groupName: workers
      replicas: 4
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          securityContext: *unprivileged
          containers:
            - name: worker
              image: *image
              command: [tini, --, bash, -c]
              args:
                - |
                  ulimit -n 65536
                  exec sprouts node --address "$RAY_ADDRESS" --node-ip-address "$POD_IP" --node-manager-port 6380
              env: *env
              readinessProbe: &node-is-up
                tcpSocket: {port: 6380}
                initialDelaySeconds: 20
              livenessProbe: *node-is-up
              resources:
                limits: {cpu: "16", memory: 56Gi}
