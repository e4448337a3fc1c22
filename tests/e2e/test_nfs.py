"""Two NFS clients write one result, on a real kernel under QEMU.

The guest is server and both clients. Each rank has a mount with a page cache of its own, as it would
on a host of its own. Its kernel is unpacked into the build folder, and is not installed here.
"""

import hashlib
import platform
import re
import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = [pytest.mark.full, pytest.mark.unsanitized]

LIBRARIES = Path("/usr/lib/x86_64-linux-gnu")
# Open MPI's parts for other networks and for MPI-IO, which would only slow the boot.
UNUSED_PARTS = re.compile("ucx|uct|ofi|psm|openib|usnic|verbs|ompio|romio|fcoll|fbtl|sharedfp|_fs_|shmem_[^m]|sshmem")

INIT = r"""#!/bin/sh
/bin/busybox --install -s /bin
export PATH=/bin:/usr/bin HOME=/tmp
mkdir -p /proc /sys /dev /tmp /export /nfs /var/lib/nfs/v4recovery
mount -t proc proc /proc; mount -t sysfs sys /sys; mount -t devtmpfs dev /dev
mkdir /dev/shm; mount -t tmpfs shm /dev/shm; mount -t tmpfs export /export
for module in $(cat /modules/order); do insmod /modules/$module; done
# Open MPI does not connect two hosts by the loopback's address.
hostname host1; ip link set lo up; ip address add 10.77.0.1/24 dev dummy0; ip link set dummy0 up

# What exportfs and mountd would tell the kernel: /export is the root of all that it serves.
mount -t nfsd nfsd /proc/fs/nfsd
echo 10 > /proc/fs/nfsd/nfsv4gracetime
echo "-3 +4" > /proc/fs/nfsd/versions; echo "tcp 2049" > /proc/fs/nfsd/portlist; echo 2 > /proc/fs/nfsd/threads
echo "nfsd 127.0.0.1 2147483647 all" > /proc/net/rpc/auth.unix.ip/channel
echo "all /export 2147483647 9234 0 0 0" > /proc/net/rpc/nfsd.export/channel
printf '%s\n' 'all 1 \x00000000 2147483647 /export' > /proc/net/rpc/nfsd.fh/channel

for hosts in host1:2 host1,host2; do
    echo "== $hosts"
    timeout 90 mpirun --allow-run-as-root --bind-to none -n 2 -H $hosts --mca plm_rsh_agent /agent \
        --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1 \
        --mca btl_tcp_disable_family 6 \
        unshare -m /client /rankfold run /job.sql --output /nfs/out.csv --no-header < /dev/null
    (cd /export; find . -type f -size +0 | sort | xargs -r md5sum; rm -rf ./* ./.r*)
done
poweroff -f
"""
AGENT = '#!/bin/sh\nhost=$1; shift\nexec unshare -u sh -c "hostname $host; $*"\n'
CLIENT = """#!/bin/sh
mount -t nfs4 -o vers=4.1,addr=127.0.0.1,clientaddr=127.0.0.1,nosharecache 127.0.0.1:/ /nfs && exec "$@"
"""


def output_of(*command, **how):
    return subprocess.run(command, check=True, capture_output=True, text=True, **how).stdout


def unpacked_kernel(folder):
    if not list(folder.glob("boot/vmlinuz-*")):
        folder.mkdir(exist_ok=True)
        package = re.search(r"Depends: (\S+)", output_of("apt-cache", "depends", "linux-image-cloud-amd64"))[1]
        output_of("apt-get", "download", package, cwd=folder)
        output_of("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder)
    return next(folder.glob("boot/vmlinuz-*"))


class Guest:
    """The files of an initramfs."""

    def __init__(self, root):
        self.root = root

    def place(self, path):
        placed = self.root / str(path).lstrip("/")
        placed.parent.mkdir(parents=True, exist_ok=True)
        return placed

    def write(self, path, text):
        self.place(path).write_text(text)
        self.place(path).chmod(0o755)

    def copy(self, paths):
        for path in paths:
            shutil.copy(path, self.place(path))

    def add_libraries_of(self, programs):
        listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
        self.copy(set(re.findall(r"(/\S+) \(0x", listing)))

    def add_modules(self, kernel_folder, names):
        files = {path.name.split(".")[0].replace("-", "_"): path for path in kernel_folder.rglob("*.ko")}
        order = []

        def add(name):
            if name not in order:
                needs = re.search(rb"\0depends=([^\0]*)", files[name].read_bytes())[1].decode()
                for need in filter(None, needs.replace("-", "_").split(",")):
                    add(need)
                shutil.copy(files[name], self.place(f"modules/{name}"))
                order.append(name)

        for name in names:
            add(name)
        self.write("modules/order", " ".join(order))

    def add_mpi(self):
        parts = [*(LIBRARIES / "openmpi/lib/openmpi3").glob("*.so"), *(LIBRARIES / "pmix2/lib/pmix").glob("*.so")]
        programs = ["/usr/bin/mpirun", "/usr/bin/orted", *(p for p in parts if not UNUSED_PARTS.search(p.name))]
        self.copy([*programs, *Path("/usr/share/openmpi").glob("*.txt")])
        self.add_libraries_of(programs)
        self.write("etc/passwd", "root:x:0:0::/tmp:/bin/sh\n")
        self.write("etc/hosts", "127.0.0.1 localhost\n10.77.0.1 host1\n10.77.1.2 host2\n")

    def boot(self, kernel):
        image = self.root.with_suffix(".cpio")
        subprocess.run(f"find . | busybox cpio -o -H newc > {image}", shell=True, check=True, cwd=self.root)
        machine = "-accel tcg -cpu max -m 1024 -nodefaults -nic none -display none -serial stdio -no-reboot".split()
        options = ["-kernel", kernel, "-initrd", image, "-append", "console=ttyS0 quiet panic=-1 mitigations=off"]
        return output_of("qemu-system-x86_64", *machine, *options, stdin=subprocess.DEVNULL, timeout=400)


def test_two_clients_do_not_zero_each_others_bytes(rankfold):
    tools = ["qemu-system-x86_64", "busybox", "apt-get", "/usr/bin/orted"]
    if platform.machine() != "x86_64" or not all(map(shutil.which, tools)):
        pytest.skip("needs QEMU, BusyBox and Debian's Open MPI 4 on x86-64")
    kernel = unpacked_kernel(rankfold.build / "nfs-kernel")
    guest = Guest(rankfold.folder / "guest")
    guest.add_modules(kernel.parents[1], ["dummy", "nfsd", "nfsv4"])
    guest.add_mpi()
    shutil.copy(shutil.which("busybox"), guest.place("bin/busybox"))
    guest.place("bin/sh").symlink_to("busybox")
    shutil.copy(rankfold.binary, guest.place("rankfold"))
    guest.add_libraries_of([rankfold.binary, shutil.which("busybox")])
    for name, text in {"init": INIT, "agent": AGENT, "client": CLIENT}.items():
        guest.write(name, text)

    # The first rank has little to write, so the second one's first page reaches the server last.
    guest.write("t.csv", "n\n" + "".join(f"{n}\n" for n in range(10000, 30000)))
    query = "SELECT repeat(CAST(n AS STRING), 60) FROM '/t.csv' WHERE n < 10050 OR n >= 21000"
    rows = "".join(f"{n}" * 60 + "\n" for n in range(10000, 30000) if n < 10050 or n >= 21000)
    guest.write("job.sql", "".join(f"INSERT OVERWRITE DIRECTORY '/nfs/{n}' {query};" for n in "abc") + query)

    console = guest.boot(kernel)
    files = ["a/part-00000", "b/part-00000", "c/part-00000", "out.csv"]
    right = [(hashlib.md5(rows.encode()).hexdigest(), name) for name in files]
    assert re.findall(r"(\w{32})  \./(\S+)", console) == right + right, console
