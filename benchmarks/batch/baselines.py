"""The same jobs without sim2real: `baselines.py RUNNER JOBS_FILE IMAGE WORKERS`, on the engine at DOCKER_HOST.

They are handed the files, and compare nothing. They read the directory back, which is faster than `docker diff`.
"""

import io
import json
import sys
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import docker


def create_sdk_runner(image):
    client = docker.from_env()

    @contextmanager
    def start_container():
        container = client.containers.run(image, ["sleep", "600"], detach=True, network_mode="none")
        try:
            yield container
        finally:
            container.remove(force=True)

    return start_container


def create_testcontainers_runner(image):
    from testcontainers.core.config import testcontainers_config
    from testcontainers.core.container import DockerContainer

    testcontainers_config.ryuk_disabled = True  # Its reaper is one more image and container.

    @contextmanager
    def start_container():
        with DockerContainer(image, command="sleep 600", network_mode="none") as container:
            yield container.get_wrapped_container()

    return start_container


def run_job(start_container, job):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        for name, content in job["files"].items():
            (info := tarfile.TarInfo(f"{job['cwd']}/{name}")).size = len(content)
            tar.addfile(info, io.BytesIO(content.encode()))
    with start_container() as container:
        container.put_archive("/", archive.getvalue())
        for command in job["commands"]:
            assert container.exec_run(["bash", "-c", command], workdir=job["cwd"]).exit_code == 0
        assert b"".join(container.get_archive(job["cwd"])[0])


if __name__ == "__main__":
    runner, jobs, image, workers = sys.argv[1:]
    start_container = {"exec_run": create_sdk_runner, "testcontainers": create_testcontainers_runner}[runner](image)
    with ThreadPoolExecutor(int(workers)) as pool:
        list(pool.map(lambda job: run_job(start_container, job), json.loads(Path(jobs).read_text())))
