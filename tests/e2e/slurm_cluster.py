"""A Slurm cluster of two nodes on loopback, with its own munge, ports and configuration."""
import contextlib
import os
import pathlib
import pwd
import shutil
import socket
import subprocess
import tempfile

from conftest import wait_until, write

NODES = ["n1", "n2"]


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0)))
                   for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def daemon(name):
    return shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")


class Cluster(contextlib.ExitStack):
    def __init__(self, cpus=1):
        super().__init__()
        self.cpus = cpus

    def __enter__(self):
        super().__enter__()
        try:
            self.start()
        except BaseException:
            self.close()
            raise
        return self

    def start(self):
        self.dir = pathlib.Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.dir.chmod(0o755)
        self.conf = self.write_conf()
        self.env = {"PATH": os.environ["PATH"], "SLURM_CONF": str(self.conf)}
        key = self.dir / "munge.key"
        key.write_bytes(os.urandom(64))
        key.chmod(0o600)
        self.launch("munged", "-F", f"--socket={self.dir}/munge", f"--key-file={key}",
                    f"--pid-file={self.dir}/munge.pid", f"--seed-file={self.dir}/munge.seed",
                    "--origin=127.0.0.1")
        wait_until((self.dir / "munge").exists)
        self.launch("slurmctld", "-D")
        for node in NODES:
            self.launch("slurmd", "-D", "-N", node)
        wait_until(self.is_idle)

    def write_conf(self):
        controller, *ports = free_ports(1 + len(NODES))
        user = pwd.getpwuid(os.geteuid()).pw_name
        nodes = "\n".join(f"NodeName={node} NodeHostname=localhost NodeAddr=127.0.0.1 Port={port} "
                          f"CPUs={self.cpus} RealMemory=1000 Features=board-{node}"
                          for node, port in zip(NODES, ports))
        host = socket.gethostname().split(".")[0]
        settings = f"""ClusterName=test SlurmctldHost={host}(127.0.0.1)
            SlurmctldPort={controller} SlurmUser={user} SlurmdUser={user}
            AuthType=auth/munge CredType=cred/munge AuthInfo=socket={self.dir}/munge
            StateSaveLocation={self.dir}/state SlurmdSpoolDir={self.dir}/spool-%n
            SlurmctldPidFile={self.dir}/ctld.pid SlurmdPidFile={self.dir}/%n.pid
            ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny SlurmdParameters=config_overrides
            SelectType=select/cons_tres ReturnToService=2 MailProg=/bin/true KillWait=5
            SelectTypeParameters=CR_CPU_Memory
            SchedulerParameters=sched_interval=1,sched_min_interval=0"""
        return write(self.dir / "slurm.conf", "\n".join(
            [*settings.split(), nodes, "PartitionName=lab Nodes=ALL Default=YES State=UP", ""]))

    def launch(self, name, *args):
        log = self.enter_context(open(self.dir / f"{name}.log", "a"))
        process = subprocess.Popen([daemon(name), *args], env=self.env, cwd=self.dir,
                                   stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        self.callback(process.wait)
        self.callback(process.terminate)

    def tool(self, *argv):
        return subprocess.run(argv, env=self.env, capture_output=True, text=True).stdout.split()

    def jobs(self, states="PENDING,RUNNING"):
        return self.tool("squeue", "-h", "-t", states, "-o", "%i")

    def is_idle(self):
        return self.tool("sinfo", "-hN", "-o", "%t") == ["idle"] * len(NODES)
