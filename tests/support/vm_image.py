"""Builds the disk of the QEMU guest that stands in for an EC2 instance. It is cached by its recipe.

`python tests/support/vm_image.py`, as root on Debian or Ubuntu, installs what is missing and builds the disk.
"""

import hashlib
import os
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock
from system_packages import install_missing_packages, list_missing_packages

from sim2real.sandboxes.cache import get_cache_directory
from sim2real.sandboxes.docker.image import DEBIAN_SUITE, DOCKERFILE_DIRECTORY

TOOLS = {
    "qemu-system-x86_64": "qemu-system-x86",
    "qemu-img": "qemu-utils",
    "genisoimage": "genisoimage",
    "mmdebstrap": "mmdebstrap",
    "mke2fs": "e2fsprogs",
}
PACKAGES = ["cloud-init", "dbus", "kmod", "libpam-systemd", "openssh-server", "systemd-sysv", "udev"]

# The kernel is unpacked, not installed: an initrd of busybox and the disk's driver builds and boots much faster.
CUSTOMIZE = r"""
set -eu
root=$1 out=$2
kernel=$(chroot "$root" apt-cache depends linux-image-cloud-amd64 | awk '/Depends: linux-image/ {print $2}')
chroot "$root" sh -c "cd /tmp && apt-get download $kernel busybox-static"
chroot "$root" sh -c "cd /tmp && dpkg-deb -x $kernel*.deb kernel && dpkg-deb -x busybox*.deb initrd"
mv "$root"/tmp/kernel/boot/vmlinuz-* "$out/kernel"
mv "$root"/tmp/kernel/lib/modules "$root/usr/lib/"
mkdir "$root/tmp/initrd/dev" "$root/tmp/initrd/new"
cp "$root"/usr/lib/modules/*/kernel/drivers/virtio/*.ko "$root"/usr/lib/modules/*/kernel/drivers/block/virtio_blk.ko \
    "$root/tmp/initrd"
cat > "$root/tmp/initrd/init" <<'END'
#!/bin/busybox sh
for name in virtio_ring virtio virtio_pci_legacy_dev virtio_pci_modern_dev virtio_pci virtio_blk; do
    busybox insmod /$name.ko
done
busybox mount -t devtmpfs none /dev
busybox mount -t ext4 /dev/vda /new
exec busybox switch_root /new /sbin/init
END
chroot "$root" sh -c 'cd /tmp/initrd && chmod +x init && find . | cpio -o -H newc' > "$out/initrd"
rm -rf "$root"/tmp/* "$root"/etc/ssh/ssh_host_*
chroot "$root" depmod "${kernel#linux-image-}"
chroot "$root" sh -s < "$3"

echo '/dev/vda / ext4 defaults 0 0' > "$root/etc/fstab"
echo guest > "$root/etc/hostname"
echo 'nameserver 127.0.0.53' > "$root/etc/resolv.conf"
echo 'net.ipv4.conf.all.rp_filter = 2' > "$root/etc/sysctl.d/as-ubuntu.conf"
printf '[Match]\nName=eth0\n[Network]\nAddress=10.0.2.15/24\nGateway=10.0.2.2\nLinkLocalAddressing=no\n' \
    > "$root/etc/systemd/network/eth0.network"
# With this one source, cloud-init never looks for a metadata address.
printf 'datasource_list: [NoCloud]\nnetwork: {config: disabled}\n' > "$root/etc/cloud/cloud.cfg.d/99-qemu.cfg"
printf 'growpart: {mode: "off"}\nresize_rootfs: false\nlocale: false\napt: {preserve_sources_list: true}\n' \
    >> "$root/etc/cloud/cloud.cfg.d/99-qemu.cfg"
chroot "$root" systemctl enable systemd-networkd
chroot "$root" systemctl mask systemd-networkd-wait-online e2scrub_reap getty-static getty@tty1 serial-getty@ttyS0
"""


def build_vm_image():
    """Return the directory with `kernel`, `initrd` and `disk`, building them if they are not cached."""
    if missing := list_missing_packages(TOOLS):
        raise RuntimeError(f"The QEMU guest needs {', '.join(missing)}: run `python {__file__}` as root.")
    packages = sorted({*PACKAGES, *(DOCKERFILE_DIRECTORY / "packages.txt").read_text().split()})
    recipe = repr((DEBIAN_SUITE, packages, CUSTOMIZE, (DOCKERFILE_DIRECTORY / "prepare.sh").read_text()))
    image_directory = get_cache_directory("vm") / hashlib.sha256(recipe.encode()).hexdigest()[:12]
    with FileLock(get_cache_directory("vm") / "building"):
        if not image_directory.exists():
            with tempfile.TemporaryDirectory(dir=image_directory.parent) as name:
                _bootstrap(Path(name), packages)
                Path(name, "out").rename(image_directory)
    return image_directory


def _bootstrap(work, packages):
    (out := work / "out").mkdir()
    (work / "customize.sh").write_text(CUSTOMIZE)
    options = ["--variant=minbase", "--dpkgopt=force-unsafe-io", "--skip=cleanup/apt/lists"]
    hook = '--customize-hook=sh "$WORK/customize.sh" "$1" "$WORK/out" "$PREPARE"'
    # In a mount namespace of its own, so that a failure leaves nothing of the host mounted in the work folder.
    command = ["unshare", "--mount", "mmdebstrap", *options, f"--include={','.join(packages)}", hook, DEBIAN_SUITE]
    env = {**os.environ, "WORK": str(work), "PREPARE": str(DOCKERFILE_DIRECTORY / "prepare.sh")}
    subprocess.run([*command, work / "root"], env=env, stdin=subprocess.DEVNULL, check=True)
    subprocess.run(["mke2fs", "-q", "-t", "ext4", "-d", work / "root", out / "disk", "4G"], check=True)


if __name__ == "__main__":
    install_missing_packages(TOOLS)
    print(build_vm_image())
