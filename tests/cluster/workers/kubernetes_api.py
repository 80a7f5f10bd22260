"""As much of Kubernetes as Ray's autoscaler uses: the RayCluster in cluster.json, and a pod for each replica."""

import json
import ssl
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

FILE = Path("cluster.json")


def pod(name, kind, group):
    labels = {"ray.io/node-type": kind, "ray.io/group": group}
    status = {"podIP": "127.0.0.1", "containerStatuses": [{"state": {"running": {}}}]}
    return {"metadata": {"name": name, "labels": labels, "resourceVersion": "1"}, "status": status}


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        answer = json.loads(FILE.read_text())
        if "/pods" in self.path:
            (group,) = answer["spec"]["workerGroupSpecs"]
            workers = [pod(f"worker{number}", "worker", group["groupName"]) for number in range(group["replicas"])]
            answer = {"metadata": {"resourceVersion": "1"}, "items": [pod("head", "head", "headgroup"), *workers]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def do_PATCH(self):
        cluster = json.loads(FILE.read_text())
        for change in json.loads(self.rfile.read(int(self.headers["Content-Length"]))):
            cluster["spec"]["workerGroupSpecs"][0][change["path"].rpartition("/")[2]] = change["value"]
        Path("next.json").write_text(json.dumps(cluster))
        Path("next.json").replace(FILE)
        self.do_GET()


if __name__ == "__main__":
    server, context = HTTPServer(("127.0.0.1", 443), Api), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("certificate.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.serve_forever()
