"""An SSH server on loopback that responds like an instance. It executes no command."""

import base64
import io
import json
import socket
import threading
from contextlib import suppress

import boto3
import paramiko

from sim2real.sandboxes.ec2.user_data import KeyPair


def read_cloud_config(instance):
    attribute = boto3.client("ec2").describe_instance_attribute(InstanceId=instance, Attribute="userData")
    return json.loads(base64.b64decode(attribute["UserData"]["Value"]).removeprefix(b"#cloud-config"))


class FakeInstances:
    def __init__(self):
        self.has_wrong_host_key = False
        self.boot_output = "ready"
        self.on_start = self.on_command = lambda: None
        self.logins, self.start_requests, self.instances = [], [], []
        self._sockets = []

    def resolve_address(self, instance, _address):
        """Start a server for `instance` and return its loopback address. moto's public address is never used."""
        self.instances.append(instance)
        key = (
            KeyPair.generate().private
            if self.has_wrong_host_key
            else read_cloud_config(instance)["ssh_keys"]["ed25519_private"]
        )
        self._sockets.append(listener := socket.create_server(("127.0.0.1", 0)))
        _start_thread(self._accept_connections, listener, paramiko.Ed25519Key.from_private_key(io.StringIO(key)))
        return listener.getsockname()

    def disconnect(self, *, permanently=False):
        for open_socket in self._sockets:
            with suppress(OSError):
                if permanently or not open_socket.getsockopt(socket.SOL_SOCKET, socket.SO_ACCEPTCONN):
                    open_socket.shutdown(socket.SHUT_RDWR)
                    open_socket.close()

    def _accept_connections(self, listener, key):
        while True:
            self._sockets.append(connection := listener.accept()[0])
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            transport = paramiko.Transport(connection)
            transport.add_server_key(key)
            transport.start_server(threading.Event(), _SshServer(self))

    def handle_command(self, channel, command):
        if b"cloud-init" in command:
            channel.sendall(self.boot_output.encode())
        elif b"send_fds" not in command:
            self._emulate_supervisor(channel)
        # A resume request gets the exit code for a missing relay.
        channel.send_exit_status(3 if b"send_fds" in command else 0)
        channel.shutdown_write()

    def _emulate_supervisor(self, channel):
        stream = channel.makefile("rb")

        def receive_frame():
            if not (size := stream.read(4)):
                raise EOFError
            return stream.read(int.from_bytes(size, "big"))

        def send_reply(reply):
            channel.sendall(len(data := json.dumps(reply).encode()).to_bytes(4, "big") + data)

        self.start_requests.append(json.loads([receive_frame() for _ in range(4)][-1]))
        self.on_start()
        send_reply({"os": "Ubuntu 22.04"})
        if self.start_requests[-1]["snapshot"]:
            send_reply("snapshot")
        while True:
            if json.loads(receive_frame())["do"] == "seed":
                send_reply({})
            else:
                self.on_command()
                send_reply({"output": "", "exit_code": 0})


class _SshServer(paramiko.ServerInterface):
    def __init__(self, instances):
        self._instances = instances

    def check_auth_publickey(self, username, key):
        self._instances.logins.append(f"{key.get_name()} {key.get_base64()}")
        return paramiko.AUTH_SUCCESSFUL

    def check_channel_request(self, kind, chanid):
        return paramiko.OPEN_SUCCEEDED

    def check_channel_exec_request(self, channel, command):
        _start_thread(self._instances.handle_command, channel, command)
        return True


def _start_thread(function, *arguments):
    def run_until_disconnected():
        with suppress(OSError, EOFError):
            function(*arguments)

    threading.Thread(target=run_until_disconnected, daemon=True).start()
