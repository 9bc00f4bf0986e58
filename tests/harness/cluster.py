"""A real etcd and kube-apiserver on loopback. With no node or controller, no pod ever runs."""

import json
import secrets
import socket
import subprocess
from contextlib import ExitStack, contextmanager

import requests
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from tests.harness.process import bare_environment, eventually
from tests.harness.requirements import program


class Cluster:
    def __init__(self, directory):
        self.directory = directory
        self.certificate = directory / "certificates" / "apiserver.crt"
        self._admin_token = secrets.token_hex()
        self.admin_headers = {"Authorization": f"Bearer {self._admin_token}"}
        self._processes = {}

    def __enter__(self):
        try:
            # Another process may take a port between our choosing it and a server's binding it.
            assert any(self._started() for _ in range(3)), self._logs()
        except BaseException:
            self._kill()
            raise
        self.kubeconfig = self.kubeconfig_with(self._admin_token)
        return self

    def __exit__(self, *_):
        self._kill()

    @contextmanager
    def api_server_down(self):
        self._processes["kube-apiserver"].kill()
        self._processes["kube-apiserver"].wait()
        try:
            yield
        finally:
            assert self._api_server_started(), self._logs()

    @contextmanager
    def controllers(self, *names):
        """Runs some of Kubernetes' own controllers for a while."""
        self._spawn(
            "kube-controller-manager",
            f"--kubeconfig={self.kubeconfig}",
            f"--controllers={','.join(names)}",
            "--leader-elect=false",
            "--secure-port=0",
        )
        try:
            yield
        finally:
            manager = self._processes.pop("kube-controller-manager")
            manager.kill()
            manager.wait()

    def kubectl(self, *arguments, input=None, check=True):  # noqa: A002 (as subprocess names it)
        result = subprocess.run(
            [program("kubectl"), *map(str, arguments)],
            env=bare_environment(self.directory, {"KUBECONFIG": str(self.kubeconfig)}),
            input=input,
            capture_output=True,
            text=True,
        )
        assert not check or result.returncode == 0, result.stderr
        return result

    def namespace(self):
        name = f"test-{secrets.token_hex(4)}"
        self.kubectl("create", "namespace", name)
        return name

    def kubeconfig_for(self, namespace, service_account):
        """A login with only the rights of a ServiceAccount, which must exist."""
        token = self.kubectl("create", "token", service_account, "-n", namespace).stdout
        return self.kubeconfig_with(token.strip(), namespace)

    def kubeconfig_with(self, token, namespace="default"):
        server = {"server": self.url, "certificate-authority": str(self.certificate)}
        context = {"cluster": "test", "user": "test", "namespace": namespace}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": server}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": context}],
        }
        path = self.directory / f"kubeconfig-{secrets.token_hex(4)}"
        path.touch(mode=0o600)
        path.write_text(json.dumps(content))
        return path

    def _started(self):
        self._kill()
        self.port, *etcd_ports = _free_ports(3)
        self.url = f"https://127.0.0.1:{self.port}"
        clients, peers = (f"http://127.0.0.1:{port}" for port in etcd_ports)
        (self.directory / "accounts.key").write_bytes(_signing_key())
        (self.directory / "tokens.csv").write_text(f"{self._admin_token},admin,1,system:masters\n")
        self._spawn(
            "etcd",
            f"--data-dir=etcd-{self.port}",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        )
        self._etcd_url = clients
        return self._api_server_started()

    def _api_server_started(self):
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={self._etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            f"--cert-dir={self.certificate.parent}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-key-file=accounts.key",
            "--service-account-signing-key-file=accounts.key",
            f"--service-account-issuer={self.url}",
            "--service-cluster-ip-range=10.0.0.0/24",
        )
        eventually(lambda: self._exited() or self._ready(), seconds=120)
        return not self._exited()

    def _spawn(self, name, *arguments):
        with (self.directory / f"{name}.log").open("w") as log:
            self._processes[name] = subprocess.Popen(
                [program(name), *arguments],
                cwd=self.directory,
                env=bare_environment(self.directory, {}),
                stdout=log,
                stderr=log,
            )

    def _ready(self):
        with requests.Session() as http:
            http.trust_env = False
            http.headers.update(self.admin_headers)
            try:
                return http.get(f"{self.url}/readyz", verify=str(self.certificate), timeout=5).ok
            except OSError:
                return False

    def _exited(self):
        return any(process.poll() is not None for process in self._processes.values())

    def _logs(self):
        return "\n".join(log.read_text()[-2000:] for log in self.directory.glob("*.log"))

    def _kill(self):
        # After SIGTERM, kube-apiserver lingers for more than ten seconds.
        for process in self._processes.values():
            process.kill()
            process.wait()


def _free_ports(count):
    with ExitStack() as held:
        listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
        return [held.enter_context(listener).getsockname()[1] for listener in listeners]


def _signing_key():
    return ec.generate_private_key(ec.SECP256R1()).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
